package preview

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestMain(m *testing.M) {
	chart.ServeWorker()
	os.Exit(testenv.Main(m, nil))
}

func newPreviewer(t *testing.T, template string) *Previewer {
	return previewerWithSchema(t, template, "{}")
}

func previewerWithSchema(t *testing.T, template, schema string) *Previewer {
	renderer := chart.NewRenderer()
	t.Cleanup(renderer.Close)
	files := fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
		"templates/a.yaml":   {Data: []byte(template)},
		"values.schema.json": {Data: []byte(schema)},
	}
	return &Previewer{
		Cluster: kube.New(kube.Config{Paths: []string{testenv.SharedCluster(t).Kubeconfig}}),
		Loader: reposerver.Loader{
			Pipeline: render.Pipeline{Renderer: renderer},
			Fetcher:  &reposerver.Fetcher{Client: fetch.New(fetch.Config{})},
			Checkout: func(argocd.Source) *fetch.Tree { return &fetch.Tree{Files: files} },
		},
	}
}

// change previews an Application whose values go from old to next.
func change(t *testing.T, p *Previewer, name, old, next string) Outcomes {
	app := func(values string) *argocd.Application {
		app := &argocd.Application{Spec: argocd.Spec{Source: &argocd.Source{RepoURL: "local", Path: ".", Helm: &argocd.Helm{ReleaseName: "web", Values: values}}}}
		app.Name = name
		return app
	}
	return p.Together(t.Context(), &argocd.Survey{}, nil, &Edit{Old: app(old), Next: app(next)})
}

func TestEqualRendersAreDoneOnce(t *testing.T) {
	p := newPreviewer(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {level: {{ .Values.level }}}}")
	testenv.Contains(t, change(t, p, "first", "level: x1", "level: x2").Detail(), "~ ConfigMap a: data.level")
	rendered := p.kept.Load()
	testenv.Contains(t, change(t, p, "second", "level: x1", "level: x2").Detail(), "~ ConfigMap a: data.level")
	if p.kept.Load() != rendered {
		t.Error("an Application with the same inputs was rendered again")
	}
	change(t, p, "third", "level: x1", "level: x3")
	if p.kept.Load() == rendered {
		t.Error("an Application with other values was not rendered")
	}
}

func TestNamesAreShownUnlessTheyDeriveFromAChange(t *testing.T) {
	p := newPreviewer(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.name }}-server}, data: {mode: {{ .Values.mode }}}}`)
	// The new value is a word of the name, which a render without it gives too.
	testenv.Contains(t, change(t, p, "a", "{name: shop, mode: client}", "{name: shop, mode: server}").Detail(), "~ ConfigMap shop-server: data.mode")
	// Here the chart has the word as well, but the name comes from the value.
	testenv.Contains(t, change(t, p, "a", "{name: shop, mode: a}", "{name: mode, mode: a}").Detail(), "+ ConfigMap (hidden) - ConfigMap (hidden)")
}

func TestGeneratedFieldsAreFoundBesideAReplacedValue(t *testing.T) {
	const object = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData:\n  level: {{ .Values.level }}\n  key: %s\n"
	for generated, want := range map[string]string{
		`{{ genPrivateKey "rsa" | genCAWithKey "ca" 1 | toString | b64enc }}`: "~ Secret web: stringData.level ! Secret web: stringData.key differs on every render",
		`{{ randAlpha 9 }}-{{ .Values.level }}`:                               "~ Secret web: stringData.key, stringData.level ! Secret web: stringData.key differs",
		`{{ sha256sum .Values.level }}`:                                       "~ Secret web: stringData.key, stringData.level Assumed",
	} {
		testenv.Contains(t, change(t, newPreviewer(t, fmt.Sprintf(object, generated)), "a", "level: x1", "level: x2").Detail(), want)
	}
}

func TestCertificatesStillRenderWithQuickKeys(t *testing.T) {
	for _, call := range []string{`(genSignedCert "a" nil nil 1 (genCA "ca" 1)).Cert`, `genSelfSignedCert "a" nil nil 1`, `1 | genCA "ca"`} {
		p := newPreviewer(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata:\n  key: {{ "+call+" | toString | b64enc }}")
		testenv.Contains(t, change(t, p, "a", "", "").Detail(), "! Secret web: data.key differs on every render")
	}
}

func TestLongListsAreCut(t *testing.T) {
	var fields []string
	for _, key := range strings.Split("abcdefg", "") {
		fields = append(fields, fmt.Sprintf("%s: {{ $.Values.level }}", key))
	}
	p := newPreviewer(t, `{{ range until 23 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web-{{ . }}}, data: {`+strings.Join(fields, ", ")+`}}
{{ end }}`)
	testenv.Contains(t, change(t, p, "a", "level: x1", "level: x2").Detail(),
		"~ ConfigMap web-0: data.a, data.b, data.c, data.d, data.e, and 2 more", "and 3 more objects")
}

const plainObject = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"

func TestAnErrorNamesANewKeyOnlyIfThatIsWhatIsWrong(t *testing.T) {
	p := previewerWithSchema(t, plainObject, `{"additionalProperties": false, "properties": {"users": {"additionalProperties": {"type": "string"}}}}`)
	detail := change(t, p, "a", "users: {}", "{users: {CANARY: 1}, typo: 1}").Detail()
	testenv.Contains(t, detail, "users.(hidden): must be of type string", `must not have "typo"`)
	if strings.Contains(detail, "CANARY") {
		t.Errorf("a key that may be a sensitive value is in:\n%s", detail)
	}
}

func TestWhatTheRunnerMayNotFetchIsNoBrokenRender(t *testing.T) {
	const address = "http://127.0.0.1:1/a.json"
	unchecked := &argocd.Helm{ReleaseName: "web", SkipSchemaValidation: true}
	old := &argocd.Application{Spec: argocd.Spec{Source: &argocd.Source{RepoURL: "local", Path: ".", Helm: unchecked}}}
	for phrase, helm := range map[string]*argocd.Helm{
		"remote schemas are not allowed": {ReleaseName: "web"},
		"a values file by URL":           {ReleaseName: "web", ValueFiles: []string{address}},
	} {
		p := previewerWithSchema(t, plainObject, `{"$ref": "`+address+`"}`)
		next := &argocd.Application{Spec: argocd.Spec{Source: &argocd.Source{RepoURL: "local", Path: ".", Helm: helm}}}
		testenv.Contains(t, p.Together(t.Context(), &argocd.Survey{}, nil, &Edit{Old: old, Next: next})[0].Notes[0], "cannot be previewed", phrase)
	}
}

func TestTheChartsMessageIsShownUnlessASecretIsInPlay(t *testing.T) {
	const template = `{{ if eq .Values.store "s3" }}{{ fail (printf "s3 needs a bucket, not %s" (b64enc .Values.path)) }}{{ end }}` + "\n" + plainObject
	encoded := base64.StdEncoding.EncodeToString([]byte("private"))
	for name, c := range map[string]struct {
		disclosure *Disclosure
		want       string
	}{
		"any value may be sensitive": {nil, "s3 needs a bucket, not (hidden)"},
		"no value is sensitive":      {&Disclosure{}, "s3 needs a bucket, not "},
		"a value is sensitive":       {&Disclosure{Sensitive: Marked{"private": true}}, "withheld because secret values are involved"},
	} {
		p := newPreviewer(t, template)
		p.Disclosure = c.disclosure
		detail := change(t, p, "a", "{store: disk, path: private}", "{store: s3, path: private}").Detail()
		if !strings.Contains(detail, c.want) || strings.Contains(detail, strings.TrimRight(encoded, "=")) {
			t.Errorf("%s: got %s", name, detail)
		}
	}
}

func TestOnlyAChangeInAHookCountsAsOne(t *testing.T) {
	p := newPreviewer(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: pre-upgrade}},
 data: {level: {{ .Values.level }}, random: x{{ randAlpha 9 }} }}`)
	change(t, p, "used", "level: x1", "level: x2")
	change(t, p, "typo", "level: x1", "{level: x1, lvl: x2}")
	if !p.ChangesHook("/used") || p.ChangesHook("/typo") {
		t.Errorf("the hook changes: %v with the value, and %v with a typo", p.ChangesHook("/used"), p.ChangesHook("/typo"))
	}
}
