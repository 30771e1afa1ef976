tag: none
probe:
  http: {port: 80}
  delay: 5
hooks: [pre-upgrade, test]
