apiVersion: v2
name: manifests
description: Deploys the manifests in its values, as an app-of-apps does.
version: 1.0.0
