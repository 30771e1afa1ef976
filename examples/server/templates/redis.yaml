{{- /* Admits the server to those of Redis's pods that .selector selects. */}}
{{- define "helmbridge.redisPolicy" }}
{{- $isRedis := dict "key" "app.kubernetes.io/name" "operator" "In" "values" .root.Values.sidecar.redisPods }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ quote .name }}
  namespace: {{ quote .root.Release.Namespace }}
  labels: {{ include "helmbridge.labels" .root }}
spec:
  podSelector:
    matchLabels: {{ .selector.matchLabels | default dict | toJson }}
    matchExpressions: {{ append (.selector.matchExpressions | default list) $isRedis | toJson }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{ include "helmbridge.labels" .root }}
        # If the other policy is removed, this one must not shut out Argo CD itself, or whoever reads the metrics.
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [argocd-server, argocd-repo-server, argocd-application-controller]}
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [server, repo-server, application-controller]}
              - {key: app.kubernetes.io/part-of, operator: In, values: [argocd]}
    {{- with .root.Values.networkPolicy.alsoFrom }}
    - ports: [{port: 9101}, {port: 9121}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}

{{- if and .Values.sidecar.enabled .Values.networkPolicy.enabled }}
{{- $name := printf "%s-redis" .Release.Name }}
{{- $mode := .Values.sidecar.redisNetworkPolicy | default "auto" }}
{{- if eq $mode "always" }}
{{- include "helmbridge.redisPolicy" (dict "root" . "name" $name "selector" dict) }}
{{- else if eq $mode "auto" }}
{{- /* A policy isolates every pod that it selects. So each of ours selects only pods that another one isolates already. */}}
{{- range (lookup "networking.k8s.io/v1" "NetworkPolicy" .Release.Namespace "").items }}
{{- $ours := or (eq .metadata.name $name) (dig "labels" "helmbridge.io/release" "" .metadata) }}
{{- $selected := dig "podSelector" "matchLabels" "app.kubernetes.io/name" "" .spec }}
{{- $maySelectRedis := or (empty $selected) (has $selected $.Values.sidecar.redisPods) }}
{{- if and (has "Ingress" .spec.policyTypes) $maySelectRedis (not $ours) }}
{{- include "helmbridge.redisPolicy" (dict "root" $ "name" (printf "%s-%s" $name .metadata.name) "selector" (.spec.podSelector | default dict)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
