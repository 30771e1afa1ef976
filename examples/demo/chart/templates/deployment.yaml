apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: shop
          image: {{ .Values.image }}
          env:
            - {name: ACCOUNT_ID, value: {{ quote .Values.accountId }}}
            - {name: DATABASE, value: "{{ .Values.database.host }}:{{ .Values.database.port }}"}
          envFrom:
            - secretRef: {name: {{ .Release.Name }}}
