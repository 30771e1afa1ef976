apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      # The sidecar mounts a token of its own, so automountServiceAccountToken stays as other plugins need it.
      containers:
        # Named first so that it stays the pod's default container.
        - name: argocd-repo-server
        - name: helmbridge
          image: ghcr.io/helmbridge/helmbridge:0.3.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: HELMBRIDGE_NAMESPACE, value: helm-values}
            # Set "4" to render as Argo CD 3.5 does. An Application's helmVersion overrides it.
            - {name: HELMBRIDGE_HELM_VERSION, value: "3"}
          resources:
            # Enough for 20 renders of small charts at once, which is Argo CD's default, or for 4 of a very large one.
            # controller.status.processors in argocd-cmd-params-cm sets that number.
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
