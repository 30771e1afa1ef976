apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.name" . }}
data:
  greeting: {{ tpl .Values.greeting . | quote }}
  release: {{ toJson .Release | quote }}
  kube: {{ toJson .Capabilities.KubeVersion | quote }}
  apis: {{ join "," .Capabilities.APIVersions | quote }}
  found: {{ lookup "v1" "Secret" "a" "b" | toJson | quote }}
  missing: "{{ .Values.missing }}"
  id: "{{ .Values.id }} {{ kindOf .Values.id }}"
  {{- (.Files.Glob "files/*").AsConfig | nindent 2 }}
  values: |
    {{- toYaml .Values | nindent 4 }}
