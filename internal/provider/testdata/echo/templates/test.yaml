apiVersion: v1
kind: Pod
metadata:
  name: check
  annotations: {helm.sh/hook: test}
