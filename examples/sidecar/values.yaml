# Values for the argo-cd chart. The namespace helm-values must exist.
# Each of the controller's processors can start one render. Fewer bound the sidecar's memory:
# configs:
#   params:
#     controller.status.processors: 4
repoServer:
  # The sidecar mounts a token of its own. Unless another plugin needs one, as
  # argocd-vault-plugin does, keep it from the pod's other containers:
  # automountServiceAccountToken: false
  extraContainers:
    - name: helmbridge
      image: ghcr.io/helmbridge/helmbridge:0.3.0
      command: [/var/run/argocd/argocd-cmp-server]
      env:
        - {name: HELMBRIDGE_NAMESPACE, value: helm-values}
        # Set "4" to render as Argo CD 3.5 does. An Application's helmVersion overrides it.
        - {name: HELMBRIDGE_HELM_VERSION, value: "3"}
      resources:
        # Enough for 20 renders of small charts at once, which is Argo CD's default, or for 4 of a very large one.
        requests: {cpu: 50m, memory: 512Mi}
      # There is no runAsUser: the image names the repo-server's user, and OpenShift assigns one to the whole pod.
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: helmbridge-tmp, mountPath: /tmp}
        - {name: helmbridge-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - {name: helmbridge-keys, mountPath: /etc/helmbridge/keys, readOnly: true}
        - {name: helmbridge-repositories, mountPath: /etc/helmbridge/repositories, readOnly: true}
  volumes:
    - name: helmbridge-tmp
      emptyDir: {}
    - name: helmbridge-token
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 3600}
          - configMap: {name: kube-root-ca.crt}
    - name: helmbridge-keys
      secret: {secretName: helmbridge-keys, optional: true}
    - name: helmbridge-repositories
      secret: {secretName: helmbridge-repositories, optional: true}

extraObjects:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: helmbridge, namespace: helm-values}
    rules:
      - apiGroups: [""]
        resources: [configmaps, secrets]
        verbs: [get]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: helmbridge, namespace: helm-values}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: helmbridge}
    subjects:
      - kind: ServiceAccount
        name: '{{ include "argo-cd.repoServer.serviceAccountName" . }}'
        namespace: '{{ include "argo-cd.namespace" . }}'
