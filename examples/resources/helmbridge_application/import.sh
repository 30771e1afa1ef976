# namespace/name, or a name in Argo CD's namespace. The next apply writes the configuration into it.
terraform import helmbridge_application.shop argocd/shop
