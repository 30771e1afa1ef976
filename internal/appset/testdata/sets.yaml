# ApplicationSets with the files that they read. The test of this package checks what each case expects,
# and the test on a real Argo CD gives the same cases to its controller, and compares the whole Applications.
# REPO is the repository of the files, CHARTS another, CASE the case's name, and SPEC the fields that each Application needs.
- name: go-template
  files:
    a.yaml: "name: a\ndatabase: {host: db-a, port: 5432}\nlarge: 12345678\ncountry: NO\nlist: [x, z]\nnothing: null\n"
    B_1.yaml: '{"name": "b", "database": {"host": "it''s \"b\""}}'
    c.txt: "name: c"
  spec: |
    goTemplate: true
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}]
    template:
      metadata:
        name: 'CASE-{{ .name }}'
        labels: {'tenant-{{ .name }}': '{{ .path.filenameNormalized }}'}
        annotations: {path: '{{ .path | toJson }}', large: '{{ .large }} {{ .country }} {{ .absent }} {{ .nothing }}'}
      spec:
        SPEC
        source:
          repoURL: CHARTS
          path: '{{ normalize .path.filename }}'
          helm:
            values: '{{ omit . "path" | toYaml }}'
            valuesObject: {host: '{{ .database.host }}', gone: null, number: 3, list: ['{{ fromYaml "a: 1" | toJson }}', '{{ fromYamlArray "[b]" }}']}
  names: [b, a]
- name: plain-template
  files:
    a.json: '{"name": "a", "database": {"host": "db-a", "port": 5432}, "large": 12345678, "list": [{"k": true}], "nothing": null, "empty": {}}'
  spec: |
    generators: [{git: {repoURL: REPO, revision: main, files: [{path: '*.json'}], values: {url: 'pg://{{database.host}}:{{ database.port }}'}}}]
    template:
      metadata:
        name: 'CASE-{{name}}'
        annotations:
          path: '{{path}} {{path[0]}} {{path.basename}} {{path.basenameNormalized}} {{path.filename}} {{path.filenameNormalized}}'
          fields: '{{large}} {{list.0.k}} {{nothing}} {{empty}} {{absent}} {{ .name }} {{}} {{values.url}}'
      spec:
        SPEC
        source: {repoURL: CHARTS, path: '{{database.host}}'}
  names: [a]
- name: template-patch
  files: {a.yaml: "{name: a, extra: true, replicas: 2}", b.yaml: "{name: b, extra: false}"}
  spec: |
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*'}]}}]
    template:
      metadata: {name: 'CASE-{{ .name }}', labels: {kept: a, dropped: b}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart, helm: {valueFiles: [a.yaml], valuesObject: {kept: 1, replicas: 1}}}
    templatePatch: |
      {{- if .extra }}
      metadata: {name: 'CASE-{{ .name }}-extra', labels: {dropped: null, added: c}}
      spec:
        project: other
        source: {helm: {valueFiles: [b.yaml], valuesObject: {replicas: {{ .replicas }}, nested: {a: b}}}}
      {{- end }}
  names: [a-extra, b]
- name: prefix-and-values
  files: {a.yaml: "{name: a, path: own, values: {own: 1}}", old.yaml: "name: old", empty.yaml: "# nothing\n", list.yaml: "[{name: l1}, {name: l2}]", none.yaml: "[]"}
  spec: |
    goTemplate: true
    generators:
      - git:
          repoURL: REPO
          revision: HEAD
          pathParamPrefix: file
          files: [{path: 'o*', exclude: true}, {path: '*.yaml'}]
          values: {id: '{{ .name | default "unnamed" }}'}
    template:
      metadata: {name: 'CASE-{{ .values.id }}', annotations: {all: '{{ toJson . }}'}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart}
  names: [a, unnamed, l1, l2]
- name: plain-prefix
  files: {a.yaml: "\uFEFFname: a\r\npath: own\r\n", b.yaml: "name: b", c.yaml: "name: c"}
  spec: |
    generators: [{git: {repoURL: REPO, revision: HEAD, pathParamPrefix: file, files: [{path: '[!b].yaml'}]}}]
    template:
      metadata: {name: 'CASE-{{name}}', annotations: {path: '{{path}} {{file.path}} {{file.path[0]}} {{file.path.filename}}'}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart}
  names: [a, c]
- name: selector-and-own-template
  files: {a.yaml: "{name: a, tier: {paid: true}, url: 'https://a'}", b.yaml: "{name: b, tier: {paid: false}}", c.yaml: "{name: c, tier: {paid: true}, paused: 1}"}
  spec: |
    goTemplate: true
    generators:
      - git:
          repoURL: REPO
          revision: HEAD
          files: [{path: '*.yaml'}]
          template:
            metadata: {labels: {own: generator, both: generator}}
            spec: {project: '', destination: {namespace: 'own-{{ .name }}'}, source: {repoURL: '', helm: {valueFiles: [own.yaml], valuesObject: {own: 1}}}}
        selector:
          matchLabels: {tier.paid: 'true'}
          matchExpressions: [{key: paused, operator: DoesNotExist}, {key: url, operator: In, values: ['https://a']}, {key: name, operator: NotIn, values: [z]}]
      - list: {elements: [{name: fixed}]}
    template:
      metadata: {name: 'CASE-{{ .name }}', labels: {set: set, both: set}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart, helm: {releaseName: r, valueFiles: [set.yaml], valuesObject: {set: 1}}}
  names: [a, fixed]
- name: matrix-list-first
  files: {dev-a.yaml: "{name: a, stage: ignored, limits: {cpu: 1, memory: 2}}", prod-a.yaml: "{name: a}", prod-b.yaml: "{name: b}"}
  spec: |
    goTemplate: true
    generators:
      - matrix:
          generators:
            - list: {elements: [{stage: dev, limits: {cpu: 9}}, {stage: prod}]}
            - git: {repoURL: REPO, revision: HEAD, files: [{path: '{{ .stage }}-*.yaml'}], values: {zone: fixed}}
    template:
      metadata: {name: 'CASE-{{ .stage }}-{{ .name }}', annotations: {all: '{{ toJson . }}'}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart}
  names: [dev-a, prod-a, prod-b]
- name: matrix-files-first
  files: {all.yaml: "{region: eu, tenants: [{name: a}, {name: b, size: 2}]}"}
  spec: |
    goTemplate: true
    generators:
      - matrix:
          generators:
            - git: {repoURL: REPO, revision: HEAD, files: [{path: all.yaml}]}
            - list: {elements: [], elementsYaml: '{{ .tenants | toJson }}'}
    template:
      metadata: {name: 'CASE-{{ .region }}-{{ .name }}', annotations: {size: '{{ .size }}'}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart}
  names: [eu-a, eu-b]
- name: plain-matrix
  files: {a.yaml: "{name: a}"}
  spec: |
    generators:
      - matrix:
          generators:
            - git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}
            - list: {elements: [{part: '{{name}}-web', values: {port: '80'}}, {part: '{{name}}-db'}]}
    template:
      metadata: {name: 'CASE-{{part}}', annotations: {port: '{{values.port}}'}}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: chart}
  names: [a-web, a-db]
- name: no-file-matches
  files: {a.json: '{"name": "a"}'}
  spec: &simple |
    goTemplate: true
    goTemplateOptions: [missingkey=error]
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}]
    template:
      metadata: {name: 'CASE-{{ .name }}'}
      spec:
        SPEC
        source: {repoURL: CHARTS, path: '{{ if hasKey . "refuse" }}{{ fail .refuse }}{{ end }}chart'}
- {name: missing-key, files: {a.yaml: "name: a", b.yaml: "other: CANARY"}, spec: *simple, fault: 'the key b.yaml: the template fails at <.name>: map has no entry for key "name"'}
- {name: failing-function, files: {a.yaml: "{name: a, refuse: CANARY}"}, spec: *simple, fault: 'the key a.yaml: the template fails at <fail .refuse>'}
- {name: not-a-map, files: {a.yaml: "CANARY"}, spec: *simple, fault: 'the key a.yaml: it is not a map'}
- {name: invalid-name, files: {a.yaml: "name: CANARY_"}, spec: *simple, fault: "the key a.yaml: the Application's name is not valid"}
- {name: same-name, files: {a.yaml: "name: canary", b.yaml: "name: canary"}, spec: *simple, fault: the key a.yaml and the key b.yaml give two Applications the same name}
- name: plain-matrix-conflict
  files: {a.yaml: "{name: CANARY}"}
  spec: |
    generators: [{matrix: {generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}, {list: {elements: [{name: b}]}}]}}]
    template:
      metadata: {name: 'CASE-{{name}}'}
      spec:
        SPEC
  fault: "the key a.yaml: the two generators of the matrix give one parameter different values"
- name: clusters
  files: {a.yaml: "{tenant: a}"}
  spec: |
    generators: [{matrix: {generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}, {clusters: {}}]}}]
    template: {metadata: {name: 'CASE-{{tenant}}'}}
  unknown: a matrix of anything but git.files and list
- name: ambiguous-glob
  files: {a.yaml: "{name: a}"}
  spec: |
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '**/*.yaml'}]}}]
    template: {metadata: {name: 'CASE-{{name}}'}}
  unknown: setting for globs
- name: environment
  files: {a.yaml: "{name: a}"}
  spec: |
    goTemplate: true
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}]
    template: {metadata: {name: '{{ env "HOME" }}'}}
  unknown: the template function "env"
- name: patch-directive
  files: {a.yaml: "{name: a}"}
  spec: |
    generators: [{git: {repoURL: REPO, revision: HEAD, files: [{path: '*.yaml'}]}}]
    template: {metadata: {name: 'CASE-{{name}}'}}
    templatePatch: 'metadata: {$patch: replace}'
  unknown: a directive
- name: values-of-the-second
  files: {a.yaml: "{stage: a}"}
  spec: |
    generators: [{matrix: {generators: [{list: {elements: [{stage: b}]}}, {git: {repoURL: REPO, revision: HEAD, files: [{path: '*'}], values: {a: '{{stage}}'}}}]}}]
    template: {metadata: {name: 'CASE-{{values.a}}'}}
  unknown: the values of the second generator
