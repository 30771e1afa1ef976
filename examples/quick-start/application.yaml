apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: podinfo, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: default}
  syncPolicy: {automated: {}}
  sources:
    - repoURL: https://stefanprodan.github.io/podinfo
      chart: podinfo
      targetRevision: 6.7.1
      helm:
        valueFiles: [$infra/values.yaml]
    - repoURL: http://helmbridge.argocd.svc/default/podinfo.git # PROJECT/NAME.git
      ref: infra
