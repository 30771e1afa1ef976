replicaCount: 1
image: registry.example/shop:latest
accountId: ""
database:
  host: localhost
  port: 5432
  password: ""
