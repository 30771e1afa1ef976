{{- define "pod" }}
metadata:
  labels: {app: {{ .Release.Name }}}
  annotations: {round: {{ quote .Values.round }}}
spec:
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  {{- $isJob := eq .Release.Name "job" }}
  restartPolicy: {{ ternary "Never" "Always" $isJob }}
  {{- with .Values.startSeconds }}
  initContainers:
    - {name: start, image: {{ quote $.Values.shellImage }}, command: [sleep, {{ quote . }}]}
  {{- end }}
  containers:
    - name: main
      image: {{ ternary "example.invalid/absent:1" .Values.shellImage .Values.missingImage | quote }}
      imagePullPolicy: Never
      command: [sh, -ec, {{ printf "%s\n%s" .Values.script (ternary "" "touch /state/up; exec sleep 86400" $isJob) | quote }}]
      {{- if .Values.probe }}
      readinessProbe:
        exec: {command: [test, -e, /state/up]}
        periodSeconds: 3
        timeoutSeconds: 30
      {{- end }}
      # The kubelet then copies the log into the pod's status, where a message could pick it up.
      terminationMessagePolicy: FallbackToLogsOnError
      env:
        - name: DATABASE
          valueFrom:
            configMapKeyRef: {name: database, key: host, optional: true}
        {{- with .Values.secretKey }}
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {name: login, key: {{ quote . }}}
        {{- end }}
      volumeMounts: [{name: state, mountPath: /state}]
  volumes: [{name: state, emptyDir: {}}]
{{- end }}
