{{- define "lib.labels" }}version: {{ .Chart.AppVersion | quote }}{{ end }}
