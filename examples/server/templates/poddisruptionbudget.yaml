apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ include "helmbridge.labels" . }}
