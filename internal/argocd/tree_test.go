package argocd

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

type named string

func (n named) Key() string { return string(n) }

func walkGraph(roots []named, graph map[named][]named) []*Node[named] {
	return Walk(roots, 3, func(node *Node[named]) []named { return graph[node.App] })
}

func TestWalk(t *testing.T) {
	for name, c := range map[string]struct {
		roots []named
		graph map[named][]named
		want  string
	}{
		"no root":                    {},
		"level by level":             {[]named{"a"}, map[named][]named{"a": {"b", "c"}, "b": {"d"}}, "a a>b a>c b>d"},
		"a root that manages itself": {[]named{"a"}, map[named][]named{"a": {"a", "b"}}, "a a>b"},
		"a cycle":                    {[]named{"a"}, map[named][]named{"a": {"b"}, "b": {"c"}, "c": {"a"}}, "a a>b b>c"},
		"a child of two":             {[]named{"a", "b"}, map[named][]named{"a": {"c"}, "b": {"c"}}, "a b a>c"},
		"a root below another":       {[]named{"a", "b", "a"}, map[named][]named{"a": {"b"}}, "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, node := range walkGraph(c.roots, c.graph) {
				if node.Parent == nil {
					got = append(got, node.App.Key())
				} else {
					got = append(got, node.Parent.App.Key()+">"+node.App.Key())
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestWalkReachesEachOnceInAnyGraph(t *testing.T) {
	some := rapid.SampledFrom([]named{"a", "b", "c", "d", "e", "f"})
	rapid.Check(t, func(t *rapid.T) {
		graph := rapid.MapOf(some, rapid.SliceOf(some)).Draw(t, "graph")
		var reached []named
		for _, node := range walkGraph([]named{"a"}, graph) {
			if slices.Contains(reached, node.App) || node.Parent != nil && !slices.Contains(graph[node.Parent.App], node.App) {
				t.Fatalf("%s comes twice, or under a parent that lacks it", node.App)
			}
			reached = append(reached, node.App)
		}
		for _, app := range reached {
			if slices.ContainsFunc(graph[app], func(child named) bool { return !slices.Contains(reached, child) }) {
				t.Fatalf("a child of %s is not in %v", app, reached)
			}
		}
	})
}

func fromYAML[T any](t *testing.T, text string) *T {
	t.Helper()
	decoded := new(T)
	if err := yaml.Unmarshal([]byte(text), decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestChildren(t *testing.T) {
	survey := &Survey{Scope: Scope{Namespace: "argocd"}, Apps: *fromYAML[[]*Application](t, `
- metadata: {namespace: argocd, name: child}
- metadata: {namespace: argocd, name: tracked, annotations: {argocd.argoproj.io/tracking-id: "root:argoproj.io/Application:argocd/tracked"}}
- metadata: {namespace: argocd, name: tenant, ownerReferences: [{kind: ApplicationSet, name: tenants}]}`)}
	const app, set = "{group: argoproj.io, namespace: argocd, kind: Application, ", "{group: argoproj.io, namespace: argocd, kind: ApplicationSet, "
	for name, c := range map[string]struct{ destination, resources, apps, sets, missing string }{
		"an Application":                     {"name: in-cluster", app + "name: child}", "child", "", ""},
		"a set and what it generated":        {"server: " + OwnCluster, set + "name: tenants}", "tenant", "argocd/tenants", ""},
		"an address that ends in a slash":    {"server: " + OwnCluster + "/", app + "name: child}", "child", "", ""},
		"one that is not created yet":        {"name: in-cluster", app + "name: new}", "", "", "argocd/new"},
		"one that has been pruned":           {"name: in-cluster", app + "name: old, requiresPruning: true}", "", "", ""},
		"another group's Application":        {"name: in-cluster", "{group: app.k8s.io, kind: Application, namespace: argocd, name: child}", "", "", ""},
		"a namesake in another cluster":      {"name: spoke", app + "name: child}, " + app + "name: new}, " + set + "name: other}", "", "", ""},
		"the own cluster under another name": {"name: hub", app + "name: tracked}", "tracked", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := survey.Children(fromYAML[Application](t,
				"{metadata: {namespace: argocd, name: root}, spec: {destination: {"+c.destination+"}}, status: {resources: ["+c.resources+"]}}"))
			var apps []string
			for _, app := range got.Apps {
				apps = append(apps, app.Name)
			}
			have := []string{strings.Join(apps, " "), strings.Join(got.Sets, " "), strings.Join(got.Missing, " ")}
			if diff := cmp.Diff([]string{c.apps, c.sets, c.missing}, have); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestCascade(t *testing.T) {
	const cascades = "finalizers: [" + CascadeFinalizer + "/background]"
	const kept = "annotations: {argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}"
	app := func(name, metadata, child string) *Application {
		return fromYAML[Application](t, "{metadata: {namespace: argocd, name: "+name+", "+metadata+"}, spec: {destination: {name: in-cluster}}, "+
			"status: {resources: [{group: argoproj.io, namespace: argocd, kind: Application, name: "+child+"}]}}")
	}
	names := func(apps []*Application) (text string) {
		for _, app := range apps {
			text += " " + app.Name
		}
		return strings.TrimSpace(text)
	}
	for name, c := range map[string]struct{ child, deleted, orphaned string }{
		"a child with the finalizer": {cascades, "child grandchild", ""},
		"a child without it":         {"", "child", "grandchild"},
		"a child that Argo CD keeps": {cascades + ", " + kept, "", ""},
		"a child that Helm keeps":    {cascades + ", annotations: {helm.sh/resource-policy: keep}", "", ""},
		"a generated child":          {cascades + ", " + kept + ", ownerReferences: [{kind: ApplicationSet, name: a}]", "child grandchild", ""},
	} {
		survey := &Survey{Apps: []*Application{app("root", "", "child"), app("child", c.child, "grandchild"), app("grandchild", "", "root")}}
		if deleted, orphaned := survey.Cascade(survey.Apps[0]); names(deleted) != c.deleted || names(orphaned) != c.orphaned {
			t.Errorf("%s: it deletes %q, and orphans %q", name, names(deleted), names(orphaned))
		}
	}
}

func TestSetsOf(t *testing.T) {
	const git = "{git: {repoURL: 'http://values/shop/tenants.git', files: [{path: '*.yaml'}, {path: old.yaml, exclude: true}]}}"
	for name, c := range map[string]struct{ generator, want string }{
		"alone":                   {git, "*.yaml"},
		"in a matrix":             {"{matrix: {generators: [{clusters: {}}, " + git + "]}}", "*.yaml"},
		"in a merge in a matrix":  {"{matrix: {generators: [{list: {}}, {merge: {generators: [{clusters: {}}, " + git + "]}}]}}", "*.yaml"},
		"beside a broken sibling": {"{matrix: {generators: [{merge: {generators: 1}}, " + git + "]}}", "*.yaml"},
		"another repository":      {strings.Replace(git, "http://values", "https://example.org", 1), ""},
		"another object":          {strings.Replace(git, "tenants", "other", 1), ""},
		"a project without grant": {strings.Replace(git, "shop", "other", 1), ""},
		"an address and a path from a list": {"{matrix: {generators: [{list: {elements: [{object: tenants}, {object: tenants}, {object: other}]}}, " +
			"{git: {repoURL: 'http://values/shop/{{ .object }}.git', files: [{path: '{{ .stage }}-a.yaml'}]}}]}}", "*-a.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			set := fromYAML[ApplicationSet](t, "{metadata: {namespace: argocd, name: tenants}, spec: {generators: ["+c.generator+"]}}")
			survey := &Survey{Scope: Scope{ValuesNamespace: "values", ServerURL: "http://values"}, KnownSets: map[string]*ApplicationSet{set.Key(): set}}
			consumers, err := survey.SetsOf(t.Context(), Granted{{Kind: kube.ConfigMap, Namespace: "values", Name: "tenants"}: {"shop"}})
			var keys []string
			for _, consumer := range consumers {
				for _, r := range consumer.References {
					keys = append(keys, r.Key)
				}
			}
			if err != nil || strings.Join(keys, " ") != c.want {
				t.Errorf("got %v and %v, want %q", keys, err, c.want)
			}
		})
	}
}

func TestSetsOfFailsWithoutTheServersAddress(t *testing.T) {
	set := fromYAML[ApplicationSet](t, "{spec: {generators: [{git: {repoURL: 'http://values/shop/tenants.git', files: [{path: '*'}]}}]}}")
	for cause, fails := range map[error]bool{context.DeadlineExceeded: true, protocol.ErrNoServer: false, kube.ErrForbidden: false} {
		survey := &Survey{Scope: Scope{ValuesNamespace: "values"}, ServerErr: cause, KnownSets: map[string]*ApplicationSet{set.Key(): set}}
		if _, err := survey.SetsOf(t.Context(), Granted{{Kind: kube.ConfigMap, Namespace: "values", Name: "tenants"}: {"shop"}}); (err != nil) != fails {
			t.Errorf("with %q got %v", cause, err)
		}
	}
}
