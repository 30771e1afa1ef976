{{- range $name, $hook := dict "migrate" "pre-install, Pre-Upgrade" "old-test" "test-success" "unknown" "crd-install" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $hook }}
    helm.sh/hook-weight: 5
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-install}
