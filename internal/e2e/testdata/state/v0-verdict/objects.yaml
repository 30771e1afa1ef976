---
apiVersion: v1
binaryData:
  store: /wD+
data:
  marker: (as in the cluster)
kind: ConfigMap
metadata:
  annotations:
    helmbridge.io/argocd-projects: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:binaryData:
        f:store: {}
      f:data:
        f:marker: {}
      f:metadata:
        f:annotations:
          f:helmbridge.io/argocd-projects: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: bytes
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
          f:note: {}
        f:labels:
          f:team: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: object
  namespace: fixture-namespace
---
apiVersion: v1
data:
  prod.yaml: |
    # as written
    replicas: 3
kind: ConfigMap
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:prod.yaml: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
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
    time: "2026-12-31T06:06:56Z"
  name: cluster
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  public: /w==
  store: YWQzNDgwOWMtMjBhMy1hNDQ3LWNmMTktM2YyYWU5NTNlYzRm
kind: Secret
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:public: {}
        f:store: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: keystore
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  values.yaml: YToKICBiOiB4CnBhc3N3b3JkOiBzdG9yZWQK
kind: Secret
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values.yaml: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:57Z"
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
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:removable: {}
        f:values.yaml: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: stored
  namespace: fixture-namespace
type: Opaque
---
apiVersion: v1
data:
  removable: MQ==
  user: dQ==
  values.yaml: cGFzc3dvcmQ6ICIxYWJmNmJkZS1iN2NjLTNiZjctMzgzYy0wODc1YzNlZjBhYWIiCg==
kind: Secret
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:removable: {}
        f:user: {}
        f:values.yaml: {}
      f:type: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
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
    time: "2026-12-31T06:06:57Z"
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
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: patched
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
      - name: helmVersion
        string: "4"
      - name: kubeVersion
        string: "1.34"
      - name: patches
        string: |
          - patch:
              - op: remove
                path: /spec/replicas
            target:
              kind: Deployment
      - name: valuesSources
        string: |
          - inline: "false"
            under: debug
          - decrypt: none
            file: sealed.yaml
      - array:
        - example.org/v1
        name: apiVersions
    repoURL: https://charts.example
    targetRevision: 1.4.2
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
              revision: "1aca7525-233"
    repoURL: registry.example/charts
    targetRevision: 1.4.2
  syncPolicy:
    automated:
      prune: true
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
          f:namespace: {}
          f:server: {}
        f:project: {}
        f:source:
          .: {}
          f:path: {}
          f:repoURL: {}
    manager: helmbridge
    operation: Apply
    time: "2026-12-31T06:06:56Z"
  name: root
  namespace: fixture-namespace
spec:
  destination:
    namespace: argocd
    server: https://kubernetes.default.svc
  project: default
  source:
    path: apps
    repoURL: https://git.example/gitops.git
