{{- if and .Values.createValuesNamespace (not (lookup "v1" "Namespace" "" .Values.valuesNamespace)) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote .Values.valuesNamespace }}
  # Other Terraform states publish there, so neither Helm nor Argo CD may delete it.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
