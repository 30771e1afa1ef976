{{- if .Values.never }}kind: Secret{{ end }}
