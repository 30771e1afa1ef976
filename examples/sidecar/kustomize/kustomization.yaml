# Adds the sidecar to Argo CD's manifests. Its permissions are in ../rbac.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
