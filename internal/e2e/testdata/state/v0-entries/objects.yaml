---
apiVersion: v1
data:
  values.yaml: |
    database:
      host: db
kind: ConfigMap
metadata:
  annotations:
    helmbridge.io/allow-overridden.helmbridge: '["database.host"]'
    helmbridge.io/argocd-projects: shop
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/allow-overridden.helmbridge: {}
          f:helmbridge.io/argocd-projects: {}
          f:helmbridge.io/changed-by: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: atomic
  namespace: fixture-namespace
---
apiVersion: v1
data:
  removable: "1"
  values.yaml: |
    empty: {}
    id: "012345678901"
    none: null
    ports:
      - 80
      - 443
    zones:
      a: Z1
kind: ConfigMap
metadata:
  annotations:
    helmbridge.io/argocd-projects: shop
    helmbridge.io/changed-by: admin
    note: kept
  labels:
    team: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:removable: {}
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/argocd-projects: {}
          f:helmbridge.io/changed-by: {}
          f:note: {}
        f:labels:
          f:team: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:57Z"
  name: object
  namespace: fixture-namespace
---
apiVersion: v1
data:
  blog.yaml: |
    name: blog
  shop.yaml: |
    name: shop
kind: ConfigMap
metadata:
  annotations:
    helmbridge.io/argocd-projects: blog,shop
    helmbridge.io/changed-by: admin
    helmbridge.io/entry.helmbridge.3cuu3t2675: '{"keys":["shop.yaml"],"projects":["shop"],"allowOverridden":["name"]}'
    helmbridge.io/entry.helmbridge.azl2n6dou5: '{"keys":["blog.yaml"],"projects":["blog"],"allowOverridden":["name"]}'
    helmbridge.io/refresh-by: server BAKFBB6X
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:blog.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/changed-by: {}
          f:helmbridge.io/entry.helmbridge.azl2n6dou5: {}
    manager: helmbridge/azl2n6dou5
    operation: Apply
    time: "2026-12-31T06:06:57Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:shop.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/argocd-projects: {}
          f:helmbridge.io/changed-by: {}
          f:helmbridge.io/entry.helmbridge.3cuu3t2675: {}
          f:helmbridge.io/refresh-by: {}
    manager: helmbridge/3cuu3t2675
    operation: Apply
    time: "2026-12-31T06:06:58Z"
  name: tenants
  namespace: fixture-namespace
---
apiVersion: v1
data:
  prod.yaml: |
    # as written
    replicas: 3
kind: ConfigMap
metadata:
  annotations:
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:prod.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/changed-by: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:55Z"
  name: text
  namespace: fixture-namespace
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    values.helmbridge.io/shop: |
      replicas: 3
  labels:
    argocd.argoproj.io/secret-type: cluster
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:argocd.argoproj.io/secret-type: {}
      f:type: {}
    manager: e2e.test
    operation: Update
    time: "2026-12-31T06:06:50Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:values.helmbridge.io/shop: {}
    manager: helmbridge-patch
    operation: Update
    time: "2026-12-31T06:06:55Z"
  name: cluster
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  values.yaml: YToKICBiOiB4CnBhc3N3b3JkOiBzdG9yZWQK
kind: Secret
metadata:
  annotations:
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/changed-by: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: sourced
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  removable: MQ==
  values.yaml: cGFzc3dvcmQ6IHN0b3JlZAo=
kind: Secret
metadata:
  annotations:
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:removable: {}
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/changed-by: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:55Z"
  name: stored
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  values.yaml: cGFzc3dvcmQ6IHN0b3JlZAo=
kind: Secret
metadata:
  annotations:
    helmbridge.io/allow-overridden.helmbridge: '["password"]'
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/allow-overridden.helmbridge: {}
          f:helmbridge.io/changed-by: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:55Z"
  name: waiting
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  removable: MQ==
  user: dQ==
  values.yaml: cGFzc3dvcmQ6ICI4NjdkNTE3OC0wNTYyLTJkMTgtMzFlNy1kN2ViMjY2ZWQzNDQiCg==
kind: Secret
metadata:
  annotations:
    helmbridge.io/changed-by: admin
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:removable: {}
        f:user: {}
        f:values.yaml: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/changed-by: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:55Z"
  name: write-only
  namespace: fixture-namespace
type: Opaque
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/refresh: normal
    helmbridge.io/managed: "true"
  managedFields:
  - apiVersion: argoproj.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/refresh: {}
          f:helmbridge.io/managed: {}
      f:spec:
        .: {}
        f:destination:
          .: {}
          f:name: {}
        f:project: {}
        f:source:
          .: {}
          f:helm:
            .: {}
            f:values: {}
          f:path: {}
          f:repoURL: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: native
  namespace: fixture-namespace
spec:
  destination:
    name: spoke
  project: default
  source:
    helm:
      values: |
        replicas: 3
    path: chart
    repoURL: https://git.example/shop.git
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/refresh: hard
    helmbridge.io/managed: "true"
  managedFields:
  - apiVersion: argoproj.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/refresh: {}
          f:helmbridge.io/managed: {}
      f:spec:
        .: {}
        f:destination:
          .: {}
          f:namespace: {}
          f:server: {}
        f:project: {}
        f:source:
          .: {}
          f:chart: {}
          f:plugin:
            .: {}
            f:name: {}
            f:parameters: {}
          f:repoURL: {}
          f:targetRevision: {}
        f:syncPolicy:
          .: {}
          f:automated:
            .: {}
            f:prune: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:57Z"
  name: plugin
  namespace: fixture-namespace
spec:
  destination:
    namespace: shop
    server: https://kubernetes.default.svc
  project: default
  source:
    chart: shop
    plugin:
      name: helmbridge
      parameters:
      - name: valuesSources
        string: |
          - configMap:
              key: values.yaml
              name: object
              namespace: fixture-namespace
              revision: "94381b1a-234"
    repoURL: registry.example/charts
    targetRevision: 1.4.2
  syncPolicy:
    automated:
      prune: true
