apiVersion: v2
name: git-server
description: Serves the archive in a ConfigMap as a Git repository.
version: 1.0.0
