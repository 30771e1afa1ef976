apiVersion: v2
name: merge
description: Prints values for the argo-cd chart that add the sidecar to the lists of a release, which Helm would replace. It is never installed.
version: 1.0.0
