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
---
# Optional, in each namespace that is deployed to: a wait then names the pod that is to blame, and fails early.
# Add other kinds that have a status, such as Rollouts and Certificates. These rules show the pods' env.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: terraform, namespace: default}
rules:
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
