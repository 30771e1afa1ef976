{{- $name := .Release.Name }}
{{- if eq $name "rollout" }}
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: rollout}
spec:
  selector:
    matchLabels: {app: rollout}
  strategy:
    canary:
      steps: [{pause: {{ toJson .Values.pause }}}]
  template: {{ include "pod" . | nindent 4 }}
{{- else if eq $name "certificate" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: certificate}
spec: {commonName: {{ quote .Values.round }}}
{{- else if eq $name "job" }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's pods cannot be changed, so each round has a Job of its own.
  name: job-{{ .Values.round }}
spec:
  backoffLimit: 0
  template: {{ include "pod" . | nindent 4 }}
{{- else }}
apiVersion: apps/v1
kind: {{ get (dict "statefulset" "StatefulSet" "daemonset" "DaemonSet") $name | default "Deployment" }}
metadata: {name: {{ $name }}}
spec:
  {{- if ne $name "daemonset" }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  {{- if eq $name "statefulset" }}
  serviceName: {{ $name }}
  {{- end }}
  selector:
    matchLabels: {app: {{ $name }}}
  template: {{ include "pod" . | nindent 4 }}
{{- end }}
