{{- /* No controller runs Deployments in the tests, so one stays Progressing until a test writes its status. */}}
{{- range .Values.deployments }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ .name }}
  {{- with .hook }}
  annotations:
    helm.sh/hook: {{ . }}
  {{- end }}
spec:
  {{- if .paused }}
  paused: true
  {{- end }}
  selector: {matchLabels: {app: none}}
  template:
    metadata: {labels: {app: none}}
    spec: {containers: [{name: none, image: none}]}
{{- end }}
