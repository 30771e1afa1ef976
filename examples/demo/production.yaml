replicaCount: 2
image: registry.example/shop:1.4.2
