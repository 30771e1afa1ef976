# Bind these Roles to Terraform's account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: terraform, namespace: helm-values}
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, create, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [helmbridge-server], verbs: [get]}
---
# Each of argocd.application_namespaces needs the first two rules too; a glob there needs them in a ClusterRole.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: terraform, namespace: argocd}
rules:
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
  - {apiGroups: [argoproj.io], resources: [applicationsets], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [appprojects], verbs: [list]}
