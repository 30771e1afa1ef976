package preview

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// treeCharts has a chart that deploys the Applications in its values, each with its own values, and one with a workload.
var treeCharts = fstest.MapFS{
	"parent/Chart.yaml": {Data: []byte("{apiVersion: v2, name: parent, version: 1.0.0}")},
	"parent/templates/a.yaml": {Data: []byte(`{{ range .Values.apps }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ .name }}, namespace: argocd}
spec:
  destination: {namespace: prod, server: {{ .server | default "https://kubernetes.default.svc" }} }
  sources:
    - repoURL: git
      path: {{ .chart | default "web" }}
      helm:
        valueFiles: {{ toJson (.files | default list) }}
        valuesObject: {{ toJson (merge (.values | default dict) (ternary (dict "token" (b64enc ($.Values.token | default ""))) dict (eq .name "trusted"))) }}
    - {repoURL: "http://helmbridge/default/infra.git", ref: infra}
{{ end }}`)},
	"sets/Chart.yaml": {Data: []byte("{apiVersion: v2, name: sets, version: 1.0.0}")},
	"sets/templates/a.yaml": {Data: []byte(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: tenants, namespace: argocd},
 spec: {generators: [{list: {elements: [{name: a}]}}], template: {metadata: {name: '{{ "{{name}}" }}'},
 spec: {destination: {namespace: prod}, source: {repoURL: git, path: web, helm: {values: 'replicas: {{ .Values.replicas }}'}}}}}}`)},
	"web/Chart.yaml":         {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
	"web/values.schema.json": {Data: []byte(`{"properties": {"replicas": {"type": "integer"}}}`)},
	"web/templates/a.yaml": {Data: []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} },
 data: {replicas: "{{ .Values.replicas }}", mix: "{{ .Values.replicas }}{{ .Values.token }}"}}`)},
}

type publishedObjects map[kube.ID]*kube.Object

func (p publishedObjects) Get(_ context.Context, id kube.ID) (*kube.Object, error) {
	if p[id] == nil {
		return nil, kube.ErrNotFound
	}
	return p[id], nil
}

// treeStage previews changes of the ConfigMap infra. The Secret token holds a token.
type treeStage struct {
	*Previewer
	t      *testing.T
	survey *argocd.Survey
}

func published(kind kube.Kind, name string, keysAndTexts ...string) *kube.Object {
	o := withKeys("default")
	o.ID = kube.ID{Kind: kind, Namespace: "values", Name: name}
	for i := 0; i < len(keysAndTexts); i += 2 {
		o.Data[keysAndTexts[i]] = []byte(keysAndTexts[i+1])
	}
	return o
}

func decoded[T any](t *testing.T, name, spec string) *T {
	var object T
	testenv.Check(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {namespace: argocd, name: %s}, spec: {%s}}", name, spec), &object))
	return &object
}

func newTreeStage(t *testing.T, disclosure *Disclosure) *treeStage {
	p := newPreviewer(t, "")
	token := published(kube.Secret, "token", "values.yaml", "token: CANARY-token")
	p.Disclosure = disclosure
	p.Loader.Checkout = func(argocd.Source) *fetch.Tree { return &fetch.Tree{Files: treeCharts} }
	p.Loader.Pipeline.Resolver.Objects = publishedObjects{token.ID: token}
	p.Loader.Pipeline.Resolver.Namespace = "values"
	return &treeStage{p, t, &argocd.Survey{
		Scope:    argocd.Scope{Namespace: "argocd", ValuesNamespace: "values", ServerURL: "http://helmbridge"},
		Projects: argocd.AppProjectList{*decoded[argocd.AppProject](t, "default", "sourceRepos: ['*']")},
	}}
}

// add adds a live Application that reads infra through the sidecar, and then more.
func (s *treeStage) add(name, chart, more string) {
	const source = "destination: {namespace: prod}, source: {repoURL: git, path: %s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}"
	s.survey.Apps = append(s.survey.Apps, decoded[argocd.Application](s.t, name, fmt.Sprintf(source, chart, "[{configMap: {name: infra}}, "+more+"]")))
}

func (s *treeStage) preview(before, after *kube.Object) Outcomes {
	return s.Together(s.t.Context(), s.survey, []Change{{ID: before.ID, Before: before, After: after}})
}

func infraWith(text string) *kube.Object {
	return published(kube.ConfigMap, "infra", "values.yaml", text)
}

// effects words each outcome, with a ! for one that enforce refuses.
func effects(outcomes Outcomes) string {
	var words []string
	for _, o := range outcomes {
		word := strings.Replace(o.Name(), "argocd/", "", 1) + " " + [...]string{"same", "unknown", "changes", "breaks"}[o.Effect]
		if (Policy{Mode: Enforce}).Refuses(o) {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestTheChildrenOfARoot(t *testing.T) {
	const reading = "files: [$infra/values.yaml]"
	// OLD|NEW marks what the change alters.
	for name, c := range map[string]struct{ apps, want string }{
		"a child changes, and its sibling does not": {"{name: a, values: {replicas: 1|2}}, {name: b}", "root changes, a changes"},
		"a child gets a breaking value":             {"{name: a, values: {replicas: 1|many}}", "root changes, a breaks!"},
		"a child was broken before":                 {"{name: a, values: {replicas: few|many}}", "root changes, a unknown"},
		"a grandchild gets a breaking value": {
			"{name: a, chart: parent, values: {apps: [{name: b, values: {replicas: 1|many}}]}}", "root changes, a changes, b breaks!",
		},
		"a child's set gets a breaking value": {"{name: b, chart: sets, values: {replicas: 1|many}}", "root changes, b changes, a breaks!"},
		"a new child renders":                 {"{name: a|b}", "root changes, b changes"},
		"a new child does not render":         {"{name: a|b, values: {replicas: many}}", "root changes, b breaks!"},
		"a new child lacks a key":             {"{name: a|b, files: [$infra/later.yaml]}", "root changes, b changes"},
		"a child is for another Argo CD": {
			"{name: a, chart: parent, server: other, values: {apps: [{name: b, values: {replicas: 1|many}}]}}", "root changes, a changes",
		},
		"a root manages itself": {"{name: root, chart: parent, " + reading + ", values: {unused: 1|2}}", "root changes"},
		"two Applications manage each other": {
			"{name: a, chart: parent, " + reading + ", values: {unused: 1|2}}, {name: root, chart: parent, " + reading + ", values: {unused: 1|2}}",
			"a changes, root changes",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTreeStage(t, &Disclosure{})
			s.add("root", "parent", "")
			version := func(which string) *kube.Object {
				return infraWith(alternatives.ReplaceAllString("apps: ["+c.apps+"]", which))
			}
			if outcomes := s.preview(version("$1"), version("$2")); effects(outcomes) != c.want {
				t.Errorf("got %q, want %q:\n%s", effects(outcomes), c.want, outcomes.Detail())
			}
		})
	}
}

var alternatives = regexp.MustCompile(`(\w+)\|(\w+)`)

func TestAChildThatReadsTheObjectTooHasItsNewSpec(t *testing.T) {
	s := newTreeStage(t, nil)
	s.add("a", "web", "")
	s.add("root", "parent", "")
	outcomes := s.preview(infraWith("{replicas: 1, apps: [{name: a}]}"), infraWith("{replicas: many, apps: [{name: a, values: {replicas: 2}}]}"))
	if got := effects(outcomes); got != "root changes, a changes" {
		t.Errorf("got %q:\n%s", got, outcomes.Detail())
	}
}

func TestNoChildShowsWhatItsParentHides(t *testing.T) {
	for _, disclosure := range []*Disclosure{nil, {}} {
		s := newTreeStage(t, disclosure)
		s.add("root", "parent", "{secret: {name: token}}")
		const apps = "apps: [{name: trusted, values: {replicas: 1|2}}, {name: web, values: {replicas: 1|2}}]"
		outcomes := s.preview(infraWith(alternatives.ReplaceAllString(apps, "$1")), infraWith(alternatives.ReplaceAllString(apps, "$2")))
		testenv.Contains(t, outcomes.Detail(), "argocd/web ~ ConfigMap prod/web: data.mix, data.replicas", "changes 1 object; the details are hidden")
		for _, o := range outcomes {
			for _, object := range o.Objects {
				if shown := fmt.Sprint(object.Changed); strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte("CANARY-token"))) {
					t.Errorf("%s shows %s", o.App, shown)
				}
			}
		}
	}
	s := newTreeStage(t, nil)
	s.add("root", "parent", "")
	detail := s.preview(infraWith("apps: []"), infraWith("apps: [{name: canary1}, {name: canary2, chart: canary3}]")).Detail()
	testenv.Contains(t, detail, "argocd/(hidden) + ConfigMap (hidden)/(hidden)", "path (hidden): its repository has no such folder")
	if strings.Contains(detail, "canary") {
		t.Errorf("a value that may be sensitive is in:\n%s", detail)
	}
}

func TestTheApplicationsOfASet(t *testing.T) {
	const (
		files    = "{git: {repoURL: 'http://helmbridge/default/infra.git', revision: HEAD, files: [{path: '*.yaml'}]}}"
		chart    = "path: web, helm: {values: 'replicas: {{ .replicas }}'}"
		overlay  = "path: web, kustomize: {nameSuffix: '-{{ .replicas }}'}"
		template = "goTemplate: true, goTemplateOptions: [missingkey=error], generators: [%s], " +
			"template: {metadata: {name: '{{ .name }}'}, spec: {project: default, destination: {namespace: prod}, source: {repoURL: git, %s}}}"
	)
	tenants := func(entries ...string) *kube.Object { return published(kube.ConfigMap, "infra", entries...) }
	for name, c := range map[string]struct {
		generator, source string
		after             []string
		want, detail      string
	}{
		"one is changed": {files, chart, []string{"a.yaml", "{name: a, replicas: 2}"}, "a changes",
			"~ Application argocd/a: spec.source.helm.values ~ ConfigMap prod/a: data.mix, data.replicas is changed by ApplicationSet argocd/tenants"},
		"one replaces another": {files, chart, []string{"acme.yaml", "{name: acme, replicas: 1}"}, "a changes, acme changes",
			"argocd/a is deleted by ApplicationSet argocd/tenants argocd/acme + ConfigMap prod/acme is added by"},
		"a name comes from a value alone": {files, chart, []string{"b.yaml", "{name: canary, replicas: 1}"}, "a changes, (hidden) changes", "for the key b.yaml"},
		"one gets a breaking value":       {files, chart, []string{"a.yaml", "{name: a, replicas: many}"}, "a breaks!", "must be of type integer"},
		"the template fails":              {files, chart, []string{"a.yaml", "{name: a}"}, "ApplicationSet tenants breaks!", "a.yaml"},
		"kustomize":                       {files, overlay, []string{"a.yaml", "{name: a, replicas: 2}"}, "a changes!", "spec.source.kustomize.nameSuffix"},
		"it cannot be evaluated": {"{matrix: {generators: [" + files + ", {clusters: {}}]}}", chart, []string{"a.yaml", "{name: a, replicas: 2}"},
			"ApplicationSet tenants unknown!", "cannot be told which"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newTreeStage(t, nil)
			set := decoded[argocd.ApplicationSet](t, "tenants", fmt.Sprintf(template, c.generator, c.source))
			s.survey.KnownSets = map[string]*argocd.ApplicationSet{set.Key(): set}
			outcomes := s.preview(tenants("a.yaml", "{name: a, replicas: 1}"), tenants(c.after...))
			if effects(outcomes) != c.want || strings.Contains(outcomes.Detail(), "canary") {
				t.Errorf("got %q, want %q:\n%s", effects(outcomes), c.want, outcomes.Detail())
			}
			testenv.Contains(t, outcomes.Detail(), c.detail)
		})
	}
}

func TestASetShowsNoSensitiveValue(t *testing.T) {
	s := newTreeStage(t, &Disclosure{Sensitive: Marked{"CANARY-token": true}})
	set := decoded[argocd.ApplicationSet](t, "tenants", "goTemplate: true, "+
		"generators: [{git: {repoURL: 'http://helmbridge/default/infra.git', revision: HEAD, files: [{path: '*.yaml'}]}}], "+
		"template: {metadata: {name: a}, spec: {source: {repoURL: git, path: web, helm: {values: 'token: {{ b64enc .token }}'}}}}")
	s.survey.KnownSets = map[string]*argocd.ApplicationSet{set.Key(): set}
	if plain := s.preview(infraWith("token: one"), infraWith("token: two")); len(plain[0].Objects) != 2 {
		t.Errorf("without a sensitive value, got:\n%s", plain.Detail())
	}
	if secret := s.preview(infraWith("token: one"), infraWith("token: CANARY-token")); secret[0].Effect != Changes || len(secret[0].Objects) > 0 {
		t.Errorf("with a sensitive value, got:\n%s", secret.Detail())
	}
}
