{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{ include "helmbridge.labels" . }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: git}]
      from:
        # Installations label the repo-server in one of these ways.
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: {{ toJson .Values.networkPolicy.repoServerPods }}}
        - podSelector:
            matchLabels: {app.kubernetes.io/component: repo-server}
        {{- range .Values.networkPolicy.alsoFrom }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
