apiVersion: v2
name: workload
description: One workload, whose kind is the name of the release, or else Deployment.
version: 1.0.0
