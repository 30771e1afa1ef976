{{- define "helmbridge.valuesRules" }}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
# Its own record, and the election. No rule can name what a create request makes.
- {apiGroups: [""], resources: [configmaps], resourceNames: [helmbridge-server], verbs: [create, patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [helmbridge-server], verbs: [get, update, patch]}
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, create, delete]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
{{- if or .Values.watchSecrets .Values.sidecar.enabled }}
- {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
{{- end }}
{{- end }}

{{- define "helmbridge.applicationRules" }}
- {apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [get, list, watch, patch]}
- {apiGroups: [argoproj.io], resources: [applicationsets/status], verbs: [get, patch]}
{{- end }}

{{- define "helmbridge.argocdRules" }}
{{- include "helmbridge.applicationRules" . }}
- {apiGroups: [argoproj.io], resources: [appprojects], verbs: [list]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [argocd-cmd-params-cm], verbs: [get]}
{{- end }}

{{- if has .Values.valuesNamespace (append .Values.applicationNamespaces .Release.Namespace) }}
{{- fail "valuesNamespace must be a namespace of its own, with no Applications and none of Argo CD's Secrets" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ quote .Release.Name }}, namespace: {{ quote .Release.Namespace }}}
{{- include "helmbridge.role" (dict "release" .Release "namespace" .Values.valuesNamespace "rules" (include "helmbridge.valuesRules" .)) }}
{{- include "helmbridge.role" (dict "release" .Release "namespace" .Release.Namespace "rules" (include "helmbridge.argocdRules" .)) }}
{{- $rules := include "helmbridge.applicationRules" . }}
{{- if regexMatch "[^a-z0-9,-]" (join "," .Values.applicationNamespaces) }}
{{- include "helmbridge.role" (dict "release" .Release "rules" $rules) }}
{{- else }}
{{- range without (uniq .Values.applicationNamespaces) .Release.Namespace }}
{{- include "helmbridge.role" (dict "release" $.Release "namespace" . "rules" $rules) }}
{{- end }}
{{- end }}

{{- /* Argo CD's own list may name namespaces that do not exist yet, so Roles cannot cover it. */}}
{{- if ne (toString .Values.followArgoCDNamespaces) "false" }}
{{- $settings := lookup "v1" "ConfigMap" .Release.Namespace "argocd-cmd-params-cm" | dig "data" "application.namespaces" "" }}
{{- $further := without (nospace $settings | splitList ",") "" .Release.Namespace }}
{{- range .Values.applicationNamespaces }}
{{- $further = without $further . }}
{{- end }}
{{- if $further }}
{{- include "helmbridge.role" (dict "release" .Release "name" (printf "%s-server-%s" .Release.Name .Release.Namespace) "rules" $rules) }}
{{- end }}
{{- end }}
