apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.25.0-0"
dependencies:
  - name: db
    version: 1.x
    condition: db.enabled
    import-values:
      - {child: service, parent: imported}
  - name: db
    version: 1.x
    alias: cache
    tags: [speed]
  - name: lib
    version: 1.x
