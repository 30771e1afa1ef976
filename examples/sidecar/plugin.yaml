apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helmbridge
# With no discover rule, it serves only the Applications that name it.
spec:
  generate:
    command: [helmbridge, argocd, generate]
