{{- if .Values.sidecar.enabled }}
# These are the defaults of Argo CD's own pods.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-redis-defaults" .Release.Name | quote }}
  namespace: {{ quote .Release.Namespace }}
data:
  REDIS_SERVER: argocd-redis:6379
  REDISDB: "0"
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ printf "%s-redis" .Release.Name | quote }}
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: {{ toJson .Values.sidecar.redisPods }}}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{ include "helmbridge.labels" . }}
        # Where Redis had no policy so far, this one must not shut out Argo CD itself, or whoever reads its metrics.
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [argocd-server, argocd-repo-server, argocd-application-controller]}
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [server, repo-server, application-controller]}
              - {key: app.kubernetes.io/part-of, operator: In, values: [argocd]}
    {{- with .Values.networkPolicy.alsoFrom }}
    - ports: [{port: 9121}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
