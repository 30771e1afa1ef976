apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: podinfo
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - clusters:
        selector:
          matchLabels:
            example.org/podinfo: enabled
  # Removing that label deletes the cluster's Application; this keeps its workloads.
  syncPolicy:
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: 'podinfo-{{ .nameNormalized }}'
    spec:
      project: default
      destination:
        server: '{{ .server }}'
        namespace: default
      source:
        repoURL: https://stefanprodan.github.io/podinfo
        chart: podinfo
        targetRevision: 6.7.1
        helm:
          # As text, the values keep their types and nulls. Without them the
          # ApplicationSet stops, rather than deploy the chart's defaults.
          values: >-
            {{ or (index (default dict .metadata.annotations) "values.helmbridge.io/podinfo")
            (fail (print "no podinfo values on the cluster " .name)) }}
      syncPolicy:
        automated:
          prune: true
