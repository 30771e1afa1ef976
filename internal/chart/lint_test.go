package chart

import (
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

var lintChart = newChart(files{
	"Chart.yaml": `{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [
  {name: db, version: 1.0.0, alias: store, condition: store.wanted, tags: [data]}, {name: lib, version: 1.0.0}]}`,
	"values.yaml": `
replicaCount: 1
image: {repository: a, tag: b}
service: {port: 80}
config: {level: info}
probe: {delay: 1}
podLabels: {app: demo}
empty: {}
unset:
plugins: {a: {}}
store: {wanted: false}`,
	"values.schema.json": `{"$defs": {"more": {"properties": {"declared": true}}}, "allOf": [{"$ref": "#/$defs/more"}],
  "properties": {"plugins": {"additionalProperties": {"type": "object"}}}}`,
	"templates/t.yaml": `{{/* .Values.retired */}}
replicas: {{ .Values.replicaCount }}
image: {{ include "lib.image" .Values.image }}
port: {{ if .Values.service }}{{ .Values.service.port }}{{ .Values.service.nodePort }}{{ end }}
config: {{ toJson .Values.config }}
probe: {{ with .Values.probe }}{{ toJson . }}{{ end }}
other: {{ index .Values "with-dash" }}{{ tpl (.Values.text | default "") . }}`,
	"charts/db/Chart.yaml":        "{apiVersion: v2, name: db, version: 1.0.0}",
	"charts/db/values.yaml":       "{user: a, global: {storageClass: b}}",
	"charts/db/templates/t.yaml":  "a: {{ .Values.password }}{{ .Values.global.region }}",
	"charts/lib/Chart.yaml":       "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
	"charts/lib/templates/_h.tpl": `{{ define "lib.image" }}{{ .digest }}{{ end }}{{ define "lib.name" }}{{ .Values.nameOverride }}{{ end }}`,
})

func TestLintIsQuietAboutKeysInUse(t *testing.T) {
	set := parse(t, `
image: {digest: a, flavour: b}
service: {nodePort: 1}
config: {levels: a}
probe: {delays: 1}
podLabels: {apps: a}
empty: {a: 1}
unset: {a: 1}
plugins: {b: {}}
declared: 1
with-dash: 1
nameOverride: a
text: "{{ .Values.mine }}"
mine: 1
tags: {data: true}
global: {region: a, storageClass: b, forAnotherChart: c}
store: {wanted: true, user: a, password: b, global: {region: a}}`)
	wantList(t, render(t, Request{Chart: lintChart, Values: set, Lint: true}).Warnings)
}

func TestLintNamesUnknownKeys(t *testing.T) {
	req := Request{
		Chart: lintChart, SourceOf: func(values.Path) string { return "inline" },
		Values: parse(t, "{replicas: "+canary+", retired: 1, image: {tga: a}, service: {targetPort: 1}, store: {users: a}, db: {}, global: {storageclass: a}}"),
	}
	wantList(t, render(t, req).Warnings)

	req.Lint = true
	var got []string
	for _, warning := range render(t, req).Warnings {
		wantNoCanary(t, warning)
		got = append(got, strings.Replace(strings.TrimPrefix(warning, "chart demo: "), " (set by inline) is not a key that the chart knows", "", 1))
	}
	wantList(t, got,
		"db",
		"global.storageclass; the nearest is global.storageClass",
		"image.tga; the nearest is image.tag",
		"replicas; the nearest is replicaCount",
		"retired",
		"service.targetPort; the nearest is service.port",
		"store.users; the nearest is store.user")
}

func TestLintNamesUnstableFields(t *testing.T) {
	req := withSecrets(t, Request{Lint: true, Chart: oneTemplate(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: steady}}
---
apiVersion: v1
kind: Secret
metadata: {name: generated}
data: {user: a, password: x{{ randAlphaNum 32 }}, {{ .Values.user }}: x{{ randAlphaNum 32 }}}
keys: {x{{ randAlphaNum 32 }}: a}
list: [a, x{{ randAlphaNum 32 }}]`)}, "", "user: "+canary)
	wantList(t, render(t, req).Warnings, "chart demo: core/Secret//generated differs from one render to the next in "+
		"data.(hidden), data.password, keys, list[1]; set the values that the chart would otherwise generate")
}

func TestLintIsQuietWhenAllValuesAreOutput(t *testing.T) {
	req := Request{Chart: oneTemplate("data: {{ toJson .Values }}"), Values: parse(t, "any: 1"), Lint: true}
	wantList(t, render(t, req).Warnings)

	for _, template := range []string{"checksum: {{ toJson .Values | sha256sum }}", `{{ range index .Values "other" }}{{ end }}`} {
		req.Chart = oneTemplate(template)
		wantList(t, render(t, req).Warnings, "chart demo: any is not a key that the chart knows")
	}
}

func TestFailuresCarryWarnings(t *testing.T) {
	c := newChart(files{"values.yaml": "{env: [{name: A}], host: ''}", "templates/t.yaml": "{{ range .Values.env }}{{ .name }}{{ end }}"})
	wantIn(t, failure(t, Request{Chart: c, Values: parse(t, "{env: [null, {value: a}], hots: a}"), Lint: true}),
		"nil pointer", "\nNote: env has null items", "\nNote: hots is not a key that the chart knows; the nearest is host")
}
