{{- range .Values.hooks }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  annotations:
    helm.sh/hook: {{ . }}
data:
  tag: {{ $.Values.tag | quote }}
  host: {{ $.Values.onlyForHooks | default "" | quote }}
{{- end }}
