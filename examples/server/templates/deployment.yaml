{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tlsSecret) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .Release.Name }}
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{ include "helmbridge.labels" . }}
  template:
    metadata:
      labels: {{ include "helmbridge.labels" . }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ quote .Release.Name }}
      # A Service named helmbridge would add variables that start with HELMBRIDGE_.
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "helmbridge.labels" $ }}
        {{- end }}
      containers:
        - name: helmbridge
          image: {{ .Values.image | default (printf "ghcr.io/helmbridge/helmbridge:%s" .Chart.AppVersion) | quote }}
          args:
            - serve
            - --url={{ include "helmbridge.url" . }}
            - {{ printf "--git-projects=%s" (join "," .Values.gitProjects) | quote }}
            - --password-file=/etc/helmbridge/login/password
            - --values-namespace={{ .Values.valuesNamespace }}
            - --argocd-namespace={{ .Release.Namespace }}
            - {{ printf "--application-namespaces=%s" (join "," .Values.applicationNamespaces) | quote }}
            - --watch-secrets={{ or .Values.watchSecrets .Values.sidecar.enabled }}
            - --settle={{ .Values.settle }}
            - --history={{ .Values.history }}
            {{- if .Values.tlsSecret }}
            - --tls-cert=/etc/helmbridge/tls/tls.crt
            - --tls-key=/etc/helmbridge/tls/tls.key
            {{- end }}
            {{- if .Values.sidecar.enabled }}
            - --redis=auto
            - --redis-secret-dir=/etc/helmbridge/redis
            {{- with .Values.sidecar.redisKeyPrefix }}
            - {{ printf "--redis-key-prefix=%s" . | replace "$" "$$" | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          # A pod that stops gets requests until each node has taken it out of the Service.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          ports:
            - {name: git, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: git, scheme: {{ $scheme }}}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: git, scheme: {{ $scheme }}}
          resources: {{ toJson .Values.resources }}
          # There is no runAsUser: the image names a user, and OpenShift assigns its own.
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: login, mountPath: /etc/helmbridge/login, readOnly: true}
            {{- if .Values.tlsSecret }}
            - {name: tls, mountPath: /etc/helmbridge/tls, readOnly: true}
            {{- end }}
            {{- if and .Values.sidecar.enabled .Values.sidecar.redisSecret }}
            - {name: redis, mountPath: /etc/helmbridge/redis, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: login
          secret:
            secretName: {{ .Values.login.existingSecret | default (printf "%s-login" .Release.Name) | quote }}
            items: [{key: password, path: password}]
        {{- with .Values.tlsSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- if and .Values.sidecar.enabled .Values.sidecar.redisSecret }}
        - name: redis
          secret:
            secretName: {{ quote .Values.sidecar.redisSecret }}
            # A missing Secret or key must not keep the pod from serving Git.
            optional: true
            items:
              {{- with .Values.sidecar.redisSecretKey }}
              - {key: {{ quote . }}, path: redis-password}
              {{- else }}
              - {key: redis-password, path: redis-password}
              - {key: auth, path: auth}
              - {key: admin.password, path: admin.password}
              {{- end }}
              - {key: {{ .Values.sidecar.redisUsernameKey | default "redis-username" | quote }}, path: redis-username}
              - {key: redis-sentinel-username, path: redis-sentinel-username}
              - {key: redis-sentinel-password, path: redis-sentinel-password}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
