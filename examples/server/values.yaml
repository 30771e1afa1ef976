# Install this chart in Argo CD's namespace.

# By default ghcr.io/helmbridge/helmbridge, at the chart's appVersion. examples/sidecar/Dockerfile says how to build it.
image: ""
imagePullSecrets: []
# All serve Git, and the elected one delivers.
replicas: 2
priorityClassName: ""

valuesNamespace: helm-values
# Make that namespace if it is missing. Uninstalling never deletes it.
createValuesNamespace: false
# Further namespaces that hold Applications. A glob makes a ClusterRole necessary.
applicationNamespaces: []
# Add a ClusterRole if application.namespaces in argocd-cmd-params-cm lists others, when Helm installs or upgrades.
followArgoCDNamespaces: true

# The projects whose ConfigMaps are served; "*" is all. The author of any
# Application may be able to read all that is served.
gitProjects: []
# sidecar.enabled turns this on too. The server then reads every Secret in the values namespace.
watchSecrets: false
settle: 1s
# The number of revisions that each object keeps.
history: 20

sidecar:
  # Deliver to the sidecar's Applications. The server then uses Argo CD's Redis, as argocd-cmd-params-cm describes it.
  enabled: false
  # The Secret with Redis's login, if there is one.
  redisSecret: argocd-redis
  # Its key for the password. By default the first of redis-password, auth and admin.password that it has.
  redisSecretKey: ""
  redisUsernameKey: redis-username
  # Argo CD's ARGOCD_REDIS_KEY_PREFIX, where argocd-cmd-params-cm does not set it.
  redisKeyPrefix: ""
  # The app.kubernetes.io/name of Redis's pods, to which a NetworkPolicy admits the server.
  redisPods: [argocd-redis, argocd-redis-ha-haproxy]
  # auto admits it where Helm finds that another policy isolates those pods. Argo CD and
  # helm template cannot look: with them, set always if there is such a policy.
  redisNetworkPolicy: auto

# Further flags, such as --redis-use-tls, and the files that they name.
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
# Further objects, which are installed as they are.
extraObjects: []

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
