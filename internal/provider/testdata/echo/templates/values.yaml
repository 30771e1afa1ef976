apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  values: {{ toJson .Values | b64enc }}
  upgrade: {{ quote .Release.IsUpgrade }}
  kube: {{ quote .Capabilities.KubeVersion.Version }}
  kinds: {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | quote }}
  custom: {{ .Capabilities.APIVersions.Has "example.org/v1" | quote }}
  found: {{ dig "metadata" "name" "nothing" (lookup "v1" "Namespace" "" "default") }}
