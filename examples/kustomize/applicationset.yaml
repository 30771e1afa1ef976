apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: http://helmbridge.argocd.svc/default/shop-overlay.git
        revision: HEAD
        files: [{path: values.yaml}]
  template:
    metadata: {name: shop}
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      source:
        repoURL: https://git.example/gitops.git
        path: shop/overlays/prod
        kustomize:
          images: ["shop={{ .registry }}/shop"]
          patches:
            - target: {kind: ConfigMap, name: shop}
              patch: |
                - op: add
                  path: /data/DATABASE_HOST
                  value: {{ toJson .databaseHost }}
      syncPolicy:
        automated: {prune: true}
