apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: tenants, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: http://helmbridge.argocd.svc/default/tenants.git
        revision: HEAD
        files: [{path: "*.yaml"}]
  template:
    metadata:
      name: "shop-{{ .name }}"
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: default}
      source:
        repoURL: https://stefanprodan.github.io/podinfo
        chart: podinfo
        targetRevision: 6.7.1
        helm:
          values: "{{ .chart | toJson }}"
      syncPolicy:
        automated: {prune: true}
