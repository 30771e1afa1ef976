replicaCount: 1
image: registry.example/shop:1.0.0
accountId: ""
database:
  host: localhost
  port: 5432
  password: ""
