# Argo CD has no Secret for its own cluster until one is made.
apiVersion: v1
kind: Secret
metadata:
  name: in-cluster
  namespace: argocd
  labels:
    argocd.argoproj.io/secret-type: cluster
    example.org/podinfo: enabled
stringData:
  name: in-cluster
  server: https://kubernetes.default.svc
