apiVersion: v2
name: helmbridge
description: Serves published ConfigMaps to Argo CD as Git repositories, and refreshes the Applications that read them.
# appVersion is the tag of the image. A release refuses a Git tag that differs from either.
version: 0.3.0
appVersion: 0.3.0
# The pod's preStop hook sleeps without a shell.
kubeVersion: ">=1.30.0-0"
