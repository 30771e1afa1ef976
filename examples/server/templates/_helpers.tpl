{{- define "helmbridge.url" -}}
{{ if .Values.tlsSecret }}https{{ else }}http{{ end }}://{{ .Release.Name }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "helmbridge.labels" -}}
{app.kubernetes.io/name: helmbridge, helmbridge.io/release: {{ quote .Release.Name }}}
{{- end }}

{{/* A Role in .namespace with its binding, or a ClusterRole if there is no namespace. */}}
{{- define "helmbridge.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := .name | default (printf "%s-server" .release.Name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {name: {{ quote $name }}{{ with .namespace }}, namespace: {{ quote . }}{{ end }}}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {name: {{ quote $name }}{{ with .namespace }}, namespace: {{ quote . }}{{ end }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote .release.Name }}, namespace: {{ quote .release.Namespace }}}
{{- end }}
