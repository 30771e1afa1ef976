package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

func wantList(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestResult(t *testing.T) {
	result := render(t, Request{Chart: readChart(t, "testdata/shop")})
	wantList(t, idsOf(result),
		"apiextensions.k8s.io/CustomResourceDefinition//widgets.example.org",
		"apiextensions.k8s.io/CustomResourceDefinition//gadgets.example.org",
		"apiextensions.k8s.io/CustomResourceDefinition//tables.example.org",
		"apiextensions.k8s.io/CustomResourceDefinition//tables.example.org#2",
		"core/Namespace//north",
		"core/ConfigMap//rel-cache", "core/ConfigMap//rel-db", "core/ConfigMap//rel-shop",
		"core/Service//rel-shop",
		"apps/Deployment/default/rel-shop",
		"example.org/Gadget//rel-shop", "example.org/Widget//rel-shop",
		"core/ServiceAccount//migrate", "core/Pod//ping-#1", "batch/Job//migrate", "batch/Job//old-test",
	)
	for _, o := range result.Objects {
		if docs, err := values.Documents([]byte(o.Manifest)); err != nil || len(docs) != 1 {
			t.Errorf("%s is not one document (%v):\n%s", o.ID, err, o.Manifest)
		}
		wantIn(t, result.Manifest, "---\n"+o.Manifest)
	}
	wantList(t, []string{result.Notes}, "Installed rel-shop in default.\n")
	wantList(t, result.Warnings, "chart shop: an object of shop/templates/hooks.yaml is left out, because Helm does not know its helm.sh/hook")
}

func TestIDs(t *testing.T) {
	const a = "{apiVersion: v1, kind: A, metadata: %s}\n---\n"
	c := newChart(files{
		"templates/t.yaml": fmt.Sprintf(strings.Repeat(a, 6),
			`{name: "x#2"}`, "{name: x}", "{name: x}", "{generateName: x}", "{name: 007, namespace: no}", "{}"),
		"crds/a.yaml": "\uFEFF# none\n--- \nspec: {name: &n anchored}\napiVersion: a/v1\nkind: B\nmetadata:\n  name: *n\n" +
			"...\n# none\n--- {kind: C}\n---\n[broken",
	})
	wantList(t, idsOf(render(t, Request{Chart: c})),
		"a/B//anchored", "core/C//#1", "core///#1",
		"core/A//x#2", "core/A//x", "core/A//x#3", "core/A//x#4", "core/A/no/007", "core/A//#1")
	wantList(t, idsOf(render(t, Request{Chart: oneTemplate("kind: A"), SkipIDs: true})), "")
	wantList(t, idsOf(render(t, Request{Chart: oneTemplate("# nothing")})))
}

func TestValuesReachTemplates(t *testing.T) {
	for name, c := range map[string]struct {
		defaults, template, want string
		set                      values.Tree
	}{
		"null deletes a default": {
			"probe: {http: {port: 80}, delay: 5}", "toJson .Values", `{"probe":{"delay":5}}`,
			values.Merge(parse(t, "probe: {http: {port: 81}}"), parse(t, "probe: {http: null}")),
		},
		"null defaults":         {"{k: null, m: {k: null, a: 1}}", "toJson .Values", byVersion(`{"k":null,"m":{"a":1,"k":null}}`, `{"m":{"a":1}}`), nil},
		"long integer":          {"", ".Values.id", "1.23456789012e+11", parse(t, "id: 123456789012")},
		"zero is false":         {"", "not .Values.count", "true", parse(t, "count: 0")},
		"secret before b64enc":  {"", "b64enc .Values.pw", "YWJj", parse(t, "pw: abc")},
		"bytes that are no UTF": {"", "b64enc .Values.key", "/wD+", values.Tree{"key": "\xff\x00\xfe"}},
		"Kubernetes version":    {"", ".Capabilities.KubeVersion", DefaultKubeVersion, nil},
	} {
		t.Run(name, func(t *testing.T) {
			chart := newChart(files{"values.yaml": c.defaults, "templates/NOTES.txt": "{{ " + c.template + " }}"})
			wantList(t, []string{render(t, Request{Chart: chart, Values: c.set}).Notes}, c.want)
		})
	}
}

func TestIntegersReachTemplatesWhole(t *testing.T) {
	result := render(t, Request{
		Chart:    newChart(files{"templates/NOTES.txt": "{{ .Values.ids }}"}),
		Values:   parse(t, "ids: [9007199254740993, 1000000]"),
		Integers: []values.Path{{values.Key("ids"), values.Index(0)}},
	})
	wantList(t, []string{result.Notes}, "[9007199254740993 1e+06]")
	wantList(t, result.Warnings)
}

func TestAnyTreeReachesTemplatesIntact(t *testing.T) {
	var value *rapid.Generator[any]
	inner := rapid.Deferred(func() *rapid.Generator[any] { return value })
	value = rapid.OneOf(
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.Int32(), func(n int32) any { return json.Number(fmt.Sprint(n)) }),
		rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 3).AsAny())
	c := newChart(files{"templates/NOTES.txt": "{{ toJson .Values }}"})
	rapid.Check(t, func(rt *rapid.T) {
		v := value.Draw(rt, "value")
		for range rapid.IntRange(0, values.MaxDepth).Draw(rt, "depth") {
			v = []any{v}
		}
		tree := values.Tree{"v": v}
		want, _ := json.Marshal(tree)
		if got := render(t, Request{Chart: c, Values: tree}).Notes; got != string(want) {
			rt.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestRendersDoNotShareState(t *testing.T) {
	const template = `{{ toJson .Values }} {{ .Capabilities.APIVersions.Has "a/v1" }}{{ $_ := set .Values.m "seen" 1 }}`
	c := newChart(files{"values.yaml": "m: {}", "templates/NOTES.txt": template})
	set := parse(t, "m: {a: 1}")
	first := render(t, Request{Chart: c, Values: set, Options: Options{APIVersions: []string{"a/v1"}}})
	second := render(t, Request{Chart: c, Values: set})
	wantList(t, []string{first.Notes, second.Notes}, `{"m":{"a":1}} true`, `{"m":{"a":1}} false`)
}

func TestDefaultKubeVersionFollowsClientGo(t *testing.T) {
	mod, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	minor := regexp.MustCompile(`k8s.io/client-go v0\.(\d+)`).FindSubmatch(mod)[1]
	wantList(t, []string{DefaultKubeVersion}, fmt.Sprintf("v1.%s.0", minor))
}

func TestBadRequests(t *testing.T) {
	plain := oneTemplate("kind: A")
	incomplete := newChart(files{"Chart.yaml": "{name: demo, version: 1.0.0, dependencies: [{name: db}, {name: web}]}"})
	for want, req := range map[string]Request{
		"there is no chart to render":                       {},
		`chart demo: the release name "team_web" is not`:    {Chart: plain, Options: Options{ReleaseName: "team_web"}},
		`"new" is not a Kubernetes version`:                 {Chart: plain, Options: Options{KubeVersion: "new"}},
		`no template that matches "templates/x.yaml"`:       {Chart: plain, Options: Options{ShowOnly: []string{"templates/x.yaml"}}},
		"a[0] is a number outside Helm's range":             {Chart: plain, Values: values.Tree{"a": []any{json.Number("1e999")}}},
		"lacks dependencies that Chart.yaml lists: db, web": {Chart: incomplete},
		"cannot load values.yaml":                           {Chart: newChart(files{"values.yaml": "a: ["})},
		`t.yaml:1): function "nope" not defined`:            {Chart: oneTemplate("{{ nope }}")},
	} {
		wantIn(t, failure(t, req), want)
	}
}

func TestExtraManifests(t *testing.T) {
	const first = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: |+\n  {{ kept }}\n\n"
	result := render(t, Request{Chart: oneTemplate("kind: A"), Options: Options{
		ShowOnly:       []string{"templates/t.yaml"},
		ExtraManifests: []string{"# comment\n---\n" + first + "---\n", "", `{"apiVersion": "v1", "kind": "List", "items": []}`},
	}})
	wantList(t, idsOf(result), "core/A//#1", "core/Secret//a", "core/List//#1")
	wantList(t, []string{result.Objects[1].Manifest}, "# Source: extra_manifests[0]\n"+first)

	for text, want := range map[string]string{
		first + "---\nkind: " + canary: "extra_manifests[1]: the document at line 8 is not a Kubernetes object",
		"- " + canary:                  "extra_manifests[1]: the document at line 1 is not",
		"a: *" + canary:                "extra_manifests[1]: invalid YAML: line 1",
	} {
		message := failure(t, Request{Chart: oneTemplate(""), Options: Options{ExtraManifests: []string{first, text}}})
		wantIn(t, message, want)
		wantNoCanary(t, message)
	}
}

func TestLookup(t *testing.T) {
	var asked []string
	req := Request{
		Chart: newChart(files{"templates/NOTES.txt": `{{ $s := lookup "v1" "Secret" "ns" "a" }}{{ $s.data.pw }} {{ kindOf $s.generation }}` +
			` {{ len (lookup "v1" "Secret" "ns" "a") }} {{ toJson (lookup "v1" "Secret" "ns" "gone") }}` +
			` {{ range (lookup "v1" "Node" "" "").items }}{{ .name }}{{ end }}`}),
		Lookup: func(_ context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
			asked = append(asked, strings.Join([]string{apiVersion, kind, namespace, name}, "/"))
			return map[string]map[string]any{
				"a": {"data": map[string]any{"pw": "cHc="}, "generation": int64(2)},
				"":  {"kind": "NodeList", "items": []any{map[string]any{"name": "n1"}, map[string]any{"name": "n2"}}},
			}[name], nil
		},
	}
	wantList(t, []string{render(t, req).Notes}, "cHc= int64 2 {} n1n2")
	wantList(t, asked, "v1/Secret/ns/a", "v1/Secret/ns/gone", "v1/Node//")

	req.Lookup = func(context.Context, string, string, string, string) (map[string]any, error) {
		return nil, errors.New("secrets is forbidden")
	}
	wantIn(t, failure(t, req), "NOTES.txt:1", "secrets is forbidden")
	wantIn(t, failure(t, withSecrets(t, req, "", "pw: "+canary)), "NOTES.txt:1", "secrets is forbidden")
}

func TestWarnings(t *testing.T) {
	var stack values.Stack
	stack.Add(&values.Origin{Name: "inline"}, parse(t, `
id: 9007199254740993
exact: 123456789012
probe: {http: `+canary+`}
greeting: hi
image: {tag: {a: 1}}
db: {enabled: `+canary+`}
tags: {speed: `+canary+`}
global: {region: south}
own: [null, 1]`))
	stack.AddAt(&values.Origin{Name: "Secret s"}, values.Path{values.Key("env"), values.Index(1), values.Key("value")}, canary)
	result := render(t, Request{
		Chart: readChart(t, "testdata/shop"), Values: stack.Tree(),
		SourceOf: func(p values.Path) string { return stack.OriginOf(p).Name },
	})
	wantList(t, result.Warnings[1:],
		"chart shop: db.enabled (set by inline) is not a boolean, so it neither enables nor disables its subchart",
		"chart shop: env (set by Secret s) has null items and replaces the chart's default list, "+
			"because Helm never merges lists; give the whole list in an earlier source",
		"chart shop: id (set by inline) loses digits, because Helm gives numbers to templates as floating point; quote it to keep them",
		"chart shop: image.tag (set by inline) is a map, and replaces a default that is not",
		"chart shop: probe.http (set by inline) is not a map, and replaces a map in the chart's defaults",
		"chart shop: tags.speed (set by inline) is not a boolean, so it neither enables nor disables a subchart",
	)
}

func TestDefaults(t *testing.T) {
	defaults, err := Defaults(readChart(t, "testdata/shop"), underTest)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range defaults {
		first, _, _ := strings.Cut(string(d.Data), "\n")
		got = append(got, fmt.Sprintf("%s|%s|%s", d.File, d.Prefix, first))
	}
	wantList(t, got,
		"charts/db/values.yaml|db|service: {port: 5432}",
		"charts/db/values.yaml|cache|service: {port: 5432}",
		"values.yaml||replicaCount: 1")
}

func TestDefaultsAreWhatTheVersionReads(t *testing.T) {
	defaults, err := Defaults(newChart(files{
		"values.yaml":          "{a: 1, unset: null, db: {user: null}}\n---\n{a: 2, m: {unset: null}}",
		"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
	}), underTest)
	if err != nil {
		t.Fatal(err)
	}
	want := parse(t, byVersion("{a: 1, unset: null, db: {user: null}}", "{a: 2, m: {}, db: {user: null}}"))
	if diff := cmp.Diff(want, defaults[0].Values); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
