apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: git, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: default}
  syncPolicy: {automated: {}}
  sources:
    - repoURL: https://prometheus-community.github.io/helm-charts
      chart: prometheus-pushgateway
      targetRevision: 3.8.0
      helm: {valueFiles: [$infra/values.yaml]}
    - {repoURL: http://helmbridge.argocd.svc/default/infra.git, ref: infra}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: sidecar, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: default}
  syncPolicy: {automated: {}}
  source:
    repoURL: https://prometheus-community.github.io/helm-charts
    chart: prometheus-pushgateway
    targetRevision: 3.8.0
    plugin:
      name: helmbridge
      parameters: [{name: valuesSources, string: "[{configMap: {name: infra}}]"}]
