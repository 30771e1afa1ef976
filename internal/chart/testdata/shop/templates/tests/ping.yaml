apiVersion: v1
kind: Pod
metadata:
  generateName: ping-
  annotations: {helm.sh/hook: test}
