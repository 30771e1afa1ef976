apiVersion: example.org/v1
kind: Widget
metadata:
  name: {{ include "shop.name" . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "shop.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "lib.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}   
---   
apiVersion: example.org/v1
kind: Gadget
metadata:
  name: {{ include "shop.name" . }}
---
# Only a comment.
---
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "shop.name" . }}
