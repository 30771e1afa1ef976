apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  DATABASE_PASSWORD: {{ required "database.password is required" .Values.database.password | b64enc }}
