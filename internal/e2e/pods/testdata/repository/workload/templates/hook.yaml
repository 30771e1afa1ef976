{{- with .Values.hook }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-migrate
  annotations: {helm.sh/hook: {{ $.Values.hookType }}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: migrate
          image: {{ quote $.Values.shellImage }}
          command: [sh, -ec, {{ quote . }}]
          terminationMessagePolicy: FallbackToLogsOnError
{{- end }}
