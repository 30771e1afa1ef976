# Apply this by itself. Inside a kustomization, "namespace: argocd" would move
# the Role there, and open Argo CD's own Secrets to the sidecar.
apiVersion: v1
kind: Namespace
metadata:
  name: helm-values
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmbridge
  namespace: helm-values
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmbridge
  namespace: helm-values
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: helmbridge
# This must be the repo-server's account. The Argo CD operator makes none by this
# name: create one, and name it here and in spec.repo.serviceaccount of the ArgoCD resource.
subjects:
  - kind: ServiceAccount
    name: argocd-repo-server
    namespace: argocd
