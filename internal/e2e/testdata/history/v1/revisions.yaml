---
apiVersion: apps/v1
data:
  content: H4sIAAAAAAAA/6pWKkvMKU0t1qtMzM1RslJKyXUrTgkPNfN0jypIzvMzcE63tVWq5QIEAAD//7ZiaKUnAAAA
kind: ControllerRevision
metadata:
  annotations:
    helmbridge.io/revision: '{"format":1,"kind":"ConfigMap","name":"infra","uid":"e2c740e8-e06f-41a6-8e4d-4cc5d2485f96","resourceVersion":"225","revision":1,"action":"created","time":"2026-12-29T22:57:16Z","writer":"kubectl","cause":"","commit":"e5006440edc44635e39cd914a4b7d6daa3ae3eb7","projects":["shop"],"changed":["values.yaml:
      value"],"keyCount":1,"size":63}'
  labels:
    helmbridge.io/commit: e5006440edc44635e39cd914a4b7d6daa3ae3eb7
    helmbridge.io/history-of: 7596eb5b8cd5d4a70a12e32e33f5ceac
  name: configmap.infra.1
revision: 1
---
apiVersion: apps/v1
data:
  content: H4sIAAAAAAAA/6pWyk6tLC7JL0pVslJyDLCwVdJRKkvMKU0t1qtMzM1RslJKyXUrTgkPNfP08MuJNLIsjXLMt1Wq5QIEAAD///ypg2Y5AAAA
kind: ControllerRevision
metadata:
  annotations:
    helmbridge.io/revision: '{"format":1,"kind":"ConfigMap","name":"infra","uid":"e2c740e8-e06f-41a6-8e4d-4cc5d2485f96","resourceVersion":"229","revision":2,"action":"changed","time":"2026-12-29T22:57:16Z","writer":"e2e.test","cause":"a
      new keystore","commit":"5eabfd06b40c56125aeaf1c014ae67b7176704d8","projects":["shop"],"changed":["keystore","values.yaml:
      value"],"keyCount":2,"size":81}'
  labels:
    helmbridge.io/commit: 5eabfd06b40c56125aeaf1c014ae67b7176704d8
    helmbridge.io/history-of: 7596eb5b8cd5d4a70a12e32e33f5ceac
  name: configmap.infra.2
revision: 2
---
apiVersion: apps/v1
data:
  content: H4sIAAAAAAAA/6pWKkvMKU0t1qtMzM1Rssorzcmp5QIEAAD//z64c68VAAAA
kind: ControllerRevision
metadata:
  annotations:
    helmbridge.io/revision: '{"format":1,"kind":"Secret","name":"infra","uid":"c9309752-c759-4e19-984c-209c5d488996","resourceVersion":"228","revision":1,"action":"created","time":"2026-12-29T22:57:16Z","writer":"kubectl","cause":"","commit":"","projects":["shop"],"changed":["values.yaml"],"keyCount":1,"size":45}'
  labels:
    helmbridge.io/commit: ""
    helmbridge.io/history-of: 24e11719f4f714172ff331a0f7a03636
  name: secret.infra.1
revision: 1
---
apiVersion: apps/v1
data:
  content: H4sIAAAAAAAA/6pWKkvMKU0t1qtMzM1Rssorzcmp5QIEAAD//z64c68VAAAA
kind: ControllerRevision
metadata:
  annotations:
    helmbridge.io/revision: '{"format":1,"kind":"Secret","name":"infra","uid":"c9309752-c759-4e19-984c-209c5d488996","resourceVersion":"231","revision":2,"action":"changed","time":"2026-12-29T22:57:16Z","writer":"kubectl","cause":"","commit":"","projects":["shop"],"changed":["values.yaml"],"keyCount":1,"size":45}'
  labels:
    helmbridge.io/commit: ""
    helmbridge.io/history-of: 24e11719f4f714172ff331a0f7a03636
  name: secret.infra.2
revision: 2
