probe:
  http: {port: 80}
  delay: 5
replicaCount: 1
