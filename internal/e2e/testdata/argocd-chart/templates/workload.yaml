apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  tag: {{ .Values.tag | quote }}
  values: {{ omit .Values "onlyForHooks" | toJson | quote }}
  namespace: {{ .Release.Namespace }}
  kube: {{ .Capabilities.KubeVersion.Version }}
  applications: {{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" | quote }}
  lookup: {{ lookup "v1" "ConfigMap" .Release.Namespace "infra" | toJson | quote }}
  {{- with .Values.db }}
  password: {{ b64enc .password }}
  {{- end }}
  {{- with .Values.template }}
  templated: {{ tpl . $ | quote }}
  {{- end }}
{{- with .Values.refusedLabel }}
---
# The API server refuses this label, and quotes it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-refused
  labels: {name: {{ printf "%s %s" . "!" | quote }}}
{{- end }}
