# namespace/cluster/name
terraform import helmbridge_cluster_values.ingress argocd/production/ingress
