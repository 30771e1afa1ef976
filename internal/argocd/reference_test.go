package argocd

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

func parsed[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	testenv.Check(t, yaml.Unmarshal([]byte(text), value))
	return value
}

var testScope = Scope{Namespace: "argocd", ApplicationNamespaces: []string{"team-*"}, ValuesNamespace: "values", ServerURL: "http://bridge.argocd.svc/"}

func configMap(name string) kube.ID {
	return kube.ID{Kind: kube.ConfigMap, Namespace: "values", Name: name}
}

func TestReferencesOnBothRoutes(t *testing.T) {
	app := parsed[Application](t, `
spec:
  project: shop
  sources:
    - plugin:
        name: helmbridge
        parameters: [{name: valuesSources, string: "[{inline: {}}, {secret: {name: api, key: k, namespace: other}, optional: true}]"}]
    - helm:
        ignoreMissingValueFiles: true
        valueFiles: [$infra/values.yaml, $git/prod.yaml, infra/local.yaml]
        fileParameters: [{name: ca, path: $infra/./$ARGOCD_APP_PROJECT_NAME.pem}]
    - {repoURL: "http://bridge.argocd.svc/platform/infra.git", ref: infra}
    - {repoURL: "http://bridge.argocd.svc/shop/manifests.git", path: .}
    - {repoURL: "https://git.example/shop/gitops.git", ref: git}`)
	want := []Reference{
		{ID: kube.ID{Kind: kube.Secret, Namespace: "other", Name: "api"}, Key: "k", Optional: true, Route: RouteSidecar, Project: "shop"},
		{ID: configMap("infra"), Key: "values.yaml", Optional: true, Route: RouteGit, Source: 2, Reader: 1, Project: "platform", FileFollows: true},
		{ID: configMap("infra"), Key: "shop.pem", Route: RouteGit, Source: 2, Reader: 1, Project: "platform", At: values.Path{values.Key("ca")}, AsText: true},
		{ID: configMap("manifests"), Key: "*", Route: RouteGit, Source: 3, Reader: 3, Project: "shop"},
	}
	if got := testScope.References(app); !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
}

func FuzzServedObject(f *testing.F) {
	for _, path := range []string{"/shop/a.git", "/shop/a.git/", ".evil.example/shop/a.git", "/shop/a", "/shop/b/a.git", "//a.git", "/../a.git", ""} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		project, id, ok := testScope.ServedObject("http://bridge.argocd.svc" + path)
		canonical := fmt.Sprintf("/%s/%s.git", project, id.Name)
		if ok && (strings.TrimRight(path, "/") != canonical || strings.Count(canonical, "/") != 2) || !ok && path == "/shop/a.git" {
			t.Errorf("%q gives %q, %s, %v", path, project, id, ok)
		}
	})
}

func TestAdmission(t *testing.T) {
	projects := *parsed[AppProjectList](t, `
- metadata: {name: shop, namespace: argocd}
  spec: {sourceNamespaces: [team-shop-*], sourceRepos: ["https://charts.example/*", "git@git.example:shop/app.git"]}
- metadata: {name: open, namespace: argocd}
  spec: {sourceRepos: ["!https://evil.example/**"]}`)
	const rejected = "{conditions: [{type: InvalidSpecError}]}"
	for name, c := range map[string]struct {
		namespace, project, repository, status string
		want                                   Admission
	}{
		"glob":                {"argocd", "shop", "https://Charts.example/a.git", "{}", Admitted},
		"SSH in another form": {"argocd", "shop", "ssh://git@git.example/shop/app", "{}", Admitted},
		"listed namespace":    {"team-shop-a", "shop", "https://charts.example/a", "{}", Admitted},
		"not denied":          {"argocd", "open", "https://good.example/a/b", "{}", Admitted},
		"denied":              {"argocd", "open", "https://evil.example/a/b", rejected, SourcesRefused},
		"a level too deep":    {"argocd", "shop", "https://charts.example/a/b", rejected, SourcesRefused},
		"other namespace":     {"team-other", "shop", "https://charts.example/a", "{}", Refused},
		"no such project":     {"argocd", "absent", "https://charts.example/a", rejected, Refused},
		"Argo CD works on it": {"argocd", "shop", "https://global.example/a", "{sync: {status: Synced}}", AdmissionUnknown},
	} {
		app := parsed[Application](t, fmt.Sprintf("{metadata: {namespace: %s}, spec: {project: %s, source: {repoURL: %q}}, status: %s}",
			c.namespace, c.project, c.repository, c.status))
		if got := projects.Admit(app); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
		if got := AppProjectList(nil).Admit(app); got != AdmissionUnknown {
			t.Errorf("%s without AppProjects: got %d", name, got)
		}
	}
}

func TestNamespacePatternsAreChecked(t *testing.T) {
	for pattern, valid := range map[string]bool{
		"a": true, "*": true, "team-{a,b}": true, "/^a.$/": true,
		"Team": false, "team-[": false, "/(/": false, "": false,
	} {
		if err := kube.CheckNamespacePattern(pattern); (err == nil) != valid {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
}

func TestOtherSpellingsOfTheServer(t *testing.T) {
	for address, want := range map[string]string{
		"http://bridge.argocd.svc/shop/infra.git":               "served",
		"HTTP://Bridge.argocd.svc/shop/infra.git/":              "served",
		"http://bridge.argocd.svc.cluster.local/shop/infra.git": "misspelt",
		"http://bridge:80/shop/infra.git":                       "misspelt",
		"https://user@bridge.argocd/shop/infra":                 "misspelt",
		"https://github.com/shop/infra.git":                     "foreign",
		"http://bridge.argocd.svc/group/shop/infra.git":         "foreign",
		"git@bridge:shop/infra.git":                             "foreign",
	} {
		got := "foreign"
		for _, r := range testScope.References(parsed[Application](t, "spec: {sources: [{ref: infra, repoURL: '"+address+"'}]}")) {
			got = map[bool]string{false: "served", true: "misspelt"}[r.Misspelt]
		}
		if got != want {
			t.Errorf("%s is %s, want %s", address, got, want)
		}
	}
}
