# Install this chart in Argo CD's namespace. The values namespace must exist.

# By default ghcr.io/helmbridge/helmbridge, at the chart's appVersion. examples/sidecar/Dockerfile says how to build it.
image: ""
imagePullSecrets: []
# All serve Git, and the elected one delivers.
replicas: 2
priorityClassName: ""

valuesNamespace: helm-values
# Further namespaces that hold Applications. A glob makes a ClusterRole necessary.
applicationNamespaces: []

# The projects whose ConfigMaps are served; "*" is all. The author of any
# Application may be able to read all that is served.
gitProjects: []
# sidecar.enabled turns this on too. The server then reads every Secret in the values namespace.
watchSecrets: false
settle: 1s
# The number of revisions that each object keeps.
history: 20

sidecar:
  # Deliver to the sidecar's Applications. The server then uses Argo CD's Redis, at the address in argocd-cmd-params-cm.
  enabled: false
  # The Secret whose key auth is Redis's password, or "" if Redis has none.
  redisSecret: argocd-redis
  # The app.kubernetes.io/name of Redis's pods, to which a NetworkPolicy admits the server.
  redisPods: [argocd-redis, argocd-redis-ha-haproxy]

# Further flags, such as --redis-use-tls, and the files that they name.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []

login:
  # Left empty, Helm makes a random password once. Argo CD would make a new one
  # with each render, so when it installs this chart, use existingSecret.
  password: ""
  # A repo-creds Secret of your own, like the one in templates/login.yaml.
  existingSecret: ""

# A kubernetes.io/tls Secret. Argo CD must trust its issuer (argocd-tls-certs-cm).
tlsSecret: ""

networkPolicy:
  enabled: true
  # The app.kubernetes.io/name of the repo-server's pods. The operator calls them NAME-repo-server, after its custom resource.
  repoServerPods: [argocd-repo-server]
  # Who may connect beside the repo-server, such as Prometheus: a list of NetworkPolicy peers.
  alsoFrom: []

resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 512Mi}
podAnnotations: {}
nodeSelector: {}
tolerations: []
