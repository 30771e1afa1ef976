sources:
  - {repoURL: https://git.example/gitops.git, path: shop}
  - {repoURL: http://helmbridge.argocd.svc/default/shop-manifests.git, path: .}
