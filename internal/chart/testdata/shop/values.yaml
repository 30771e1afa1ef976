replicaCount: 1
image: {repository: example/shop, tag: "1.0"}
greeting: "hello from {{ .Release.Name }}"
probe: {http: {port: 80}, delay: 5}
unset: null
nested: {unset: null, a: 1}
env: [{name: A}, {name: B}]
global: {region: north}
db:
  enabled: true
  tuning: {a: null}
