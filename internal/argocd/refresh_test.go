package argocd

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// site is a namespace that holds both Applications and values.
type site struct {
	*Refresher
	t       *testing.T
	cluster *testenv.Cluster
	apps    testenv.Applications
}

func newSite(t *testing.T) *site {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	client := kube.New(kube.Config{Paths: []string{cluster.Kubeconfig}})
	return &site{&Refresher{Client: client, Namespaces: []string{namespace}, ValuesNamespace: namespace}, t, cluster, cluster.Applications(t, namespace)}
}

// observe lets see act before each of the Refresher's requests.
func (s *site) observe(see func(*http.Request)) {
	s.Client = kube.New(kube.Config{Host: s.cluster.Proxy(s.t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { see(r); next.ServeHTTP(w, r) })
	})})
}

func (s *site) id(name string) kube.ID {
	return kube.ID{Kind: kube.ConfigMap, Namespace: s.ValuesNamespace, Name: name}
}

func (s *site) refreshInfra() error { return s.Refresh(s.t.Context(), s.id("infra")) }

func (s *site) add(name, metadata, spec string) {
	s.cluster.Submit(s.t, s.ValuesNamespace, applicationYAML(name, metadata, spec))
}

func applicationYAML(name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, %s}, spec: {%s}}", name, metadata, spec)
}

func sourceYAML(sources, more string) string {
	return fmt.Sprintf("{chart: app, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}], %s}}", sources, more)
}

var (
	infraSource = sourceYAML("- configMap: {name: infra}", "")
	envSource   = sourceYAML("- configMap: {name: infra}", "env: [{name: A, value: b}]")
	single      = "source: " + infraSource
	several     = "sources: [{ref: values}, " + infraSource + ", " + sourceYAML("- configMap: {name: other}", "") + ", " + envSource + "]"
)

const (
	// The group is made up, so that a real cluster's garbage collector cannot find the owner missing.
	ownedBySet = "ownerReferences: [{apiVersion: sets.example.org/v1, kind: ApplicationSet, name: set, uid: a}]"
	ownedByApp = "annotations: {argocd.argoproj.io/tracking-id: parent}"
	autoSync   = ", syncPolicy: {automated: {}}"
)

// withoutTokens removes what a refresh may add, and counts it.
func withoutTokens(v any, count *int) any {
	switch v := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, item := range v {
			if item = withoutTokens(item, count); key != "env" || !reflect.DeepEqual(item, []any{}) {
				out[key] = item
			}
		}
		return out
	case []any:
		out := []any{}
		for _, item := range v {
			if entry, _ := item.(map[string]any); entry["name"] == tokenVariable {
				*count++
			} else {
				out = append(out, withoutTokens(item, count))
			}
		}
		return out
	default:
		return v
	}
}

func TestRefreshEachKindOfApplication(t *testing.T) {
	s := newSite(t)
	pinned := "source: " + sourceYAML("- configMap: {name: infra, revision: a}", "")
	const managed = "annotations: {helmbridge.io/managed: 'true'}"
	cases := map[string]struct {
		metadata, spec string
		applied        bool
		tokens, hard   int
	}{
		"hand-written":    {spec: single + autoSync, tokens: 1},
		"manual":          {spec: single, tokens: 1},
		"own-env":         {spec: "source: " + envSource, tokens: 1},
		"several":         {spec: several, tokens: 2},
		"child":           {metadata: ownedByApp, spec: single, tokens: 1},
		"applied":         {spec: single, applied: true, tokens: 1},
		"versioned":       {spec: strings.Replace(single, "helmbridge", "helmbridge-v1", 1), tokens: 1},
		"managed-by-name": {metadata: managed, spec: single, tokens: 1},
		"pinned":          {spec: pinned, tokens: 1},

		"set":             {metadata: ownedBySet, spec: single + autoSync, hard: 1},
		"child-env":       {metadata: ownedByApp, spec: "source: " + envSource, hard: 1},
		"child-several":   {metadata: ownedByApp, spec: several, hard: 1},
		"labelled-child":  {metadata: "labels: {app.kubernetes.io/instance: parent}", spec: several, hard: 1},
		"kubectl-several": {metadata: "annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}", spec: several, hard: 1},
		"applied-several": {spec: several, applied: true, hard: 1},
		"applied-env":     {spec: "source: " + envSource, applied: true, hard: 1},

		"managed-by-ref":  {metadata: managed, spec: pinned},
		"other-kind":      {spec: "source: " + sourceYAML("- secret: {name: infra}", "")},
		"other-namespace": {spec: "source: " + sourceYAML("- configMap: {name: infra, namespace: other}", "")},
		"other-plugin":    {spec: strings.Replace(single, "helmbridge", "other", 1)},
		"invalid":         {spec: "source: " + sourceYAML("- {", "")},
		"ignored-source":  {spec: single + ", sources: [{chart: app}]"},
		"native":          {spec: "source: {chart: app, helm: {}}"},
	}
	before := map[string]*unstructured.Unstructured{}
	for name, c := range cases {
		if c.applied {
			app := testenv.Manifests(t, applicationYAML(name, c.metadata, c.spec))[0]
			testenv.Must(s.apps.API.Apply(t.Context(), name, app, metav1.ApplyOptions{FieldManager: "author"}))(t)
		} else {
			s.add(name, c.metadata, c.spec)
		}
		before[name] = s.apps.Get(name)
	}
	s.apps.Answer(func(app *unstructured.Unstructured) {
		app.Object["status"] = map[string]any{"asked": app.GetAnnotations()[refreshAnnotation]}
	})
	// The second round must replace tokens, not add to them.
	used := map[string]bool{}
	for range 2 {
		testenv.Check(t, s.refreshInfra())
		used[s.apps.Token("hand-written")] = true
	}
	if len(used) != 2 {
		t.Errorf("a token was used twice: %v", used)
	}
	for name, c := range cases {
		was, is, tokens := before[name], s.apps.Get(name), 0
		if !reflect.DeepEqual(withoutTokens(is.Object["spec"], &tokens), was.Object["spec"]) || fmt.Sprint(is.GetLabels(), is.GetAnnotations()) != fmt.Sprint(was.GetLabels(), was.GetAnnotations()) {
			t.Errorf("%s: the author's part changed from\n%v\nto\n%v", name, was, is)
		}
		if hard := testenv.Field(is, "status.asked") == "hard"; tokens != c.tokens || hard != (c.hard > 0) || is.Object["operation"] != nil {
			t.Errorf("%s: %d tokens, hard refresh %v: %v", name, tokens, hard, is)
		}
	}
}

func TestRefreshSharesListingAndPatches(t *testing.T) {
	s := newSite(t)
	var (
		sources string
		ids     []kube.ID
	)
	for i := range 10 {
		sources += fmt.Sprintf("- configMap: {name: c%d}\n", i)
		ids = append(ids, s.id(fmt.Sprint("c", i)))
	}
	s.add("a", "", "source: "+sourceYAML(sources, ""))
	s.add("b", "", "source: "+sourceYAML(sources, ""))
	var requests atomic.Int32
	s.observe(func(*http.Request) { requests.Add(1) })
	// The batch is held open until all have joined, however slow the machine.
	held := &batch{done: make(chan struct{}), failed: map[kube.ID][]error{}}
	s.next = held
	var writers sync.WaitGroup
	for _, id := range ids {
		writers.Go(func() {
			if err := s.Refresh(t.Context(), id); err != nil {
				t.Error(err)
			}
		})
	}
	testenv.Eventually(t, "all have joined", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(held.failed) == len(ids)
	})
	s.run(t.Context(), held)
	writers.Wait()
	if n := requests.Load(); n != 3 || s.apps.Token("a") == "" || s.apps.Token("b") == "" {
		t.Errorf("%d requests, want one listing and a patch for each of two Applications", n)
	}
}

func TestRefreshRacesWithTheAuthor(t *testing.T) {
	s := newSite(t)
	s.add("app", "", "sources: ["+infraSource+"]")
	var once sync.Once
	s.observe(func(r *http.Request) {
		if r.Method == http.MethodPatch {
			once.Do(func() { s.apps.Merge("app", "spec: {"+several+"}") })
		}
	})
	testenv.Check(t, s.refreshInfra())
	tokens := 0
	if spec := withoutTokens(s.apps.Get("app").Object["spec"], &tokens); tokens != 2 || !reflect.DeepEqual(spec, testenv.Manifests(t, "{"+several+"}")[0].Object) {
		t.Errorf("%d tokens in %v", tokens, spec)
	}
}

func TestSettleLeavesALaterWritersMark(t *testing.T) {
	s := newSite(t)
	s.add("app", "", single)
	write := func(text string) *kube.Object {
		o := &kube.Object{ID: s.id("infra"), Annotations: map[string]string{}, Data: map[string][]byte{"values.yaml": []byte(text)}}
		Owe(o)
		return testenv.Must(s.Client.Apply(t.Context(), o, kube.Fields{}))(t)
	}
	owed := func() bool { return Owed(testenv.Must(s.Client.Get(t.Context(), s.id("infra")))(t)) }
	first, second := write("tag: 1"), write("tag: 2")
	if testenv.Check(t, s.Settle(t.Context(), first)); !owed() {
		t.Error("the first writer removed the second's mark")
	}
	token := s.apps.Token("app")
	if testenv.Check(t, s.Settle(t.Context(), second)); owed() || s.apps.Token("app") == token {
		t.Error("the second write was not delivered")
	}
}

func TestRefreshAcrossNamespaces(t *testing.T) {
	s := newSite(t)
	tenant := s.cluster.Namespace(t)
	s.cluster.Submit(t, tenant, applicationYAML("app", "", single))
	apps := s.cluster.Applications(t, tenant)
	for _, namespaces := range [][]string{s.Namespaces, {s.ValuesNamespace, tenant}, {"*", tenant}} {
		s.Namespaces = namespaces
		apps.Merge("app", "spec: {source: "+sourceYAML("- configMap: {name: wide}", "env: null")+"}")
		testenv.Check(t, s.Refresh(t.Context(), s.id("wide")))
		if refreshed := apps.Token("app") != ""; refreshed != (len(namespaces) > 1) {
			t.Errorf("in %v: refreshed is %v", namespaces, refreshed)
		}
	}
}

func TestRefreshWithoutArgoCD(t *testing.T) {
	s := newSite(t)
	s.Client = kube.New(kube.Config{Host: s.cluster.Proxy(t, testenv.WithoutArgoCD)})
	testenv.Check(t, s.refreshInfra())
}

func (s *site) pending(message ...string) {
	s.t.Helper()
	err := s.refreshInfra()
	if !errors.As(err, new(PendingError)) {
		s.t.Fatalf("want a pending refresh, got %v", err)
	}
	testenv.Contains(s.t, err.Error(), message...)
}

func TestRefreshPermissions(t *testing.T) {
	s := newSite(t)
	s.add("app", "", single)
	s.add("set", ownedBySet, single+autoSync)
	s.apps.Answer(func(*unstructured.Unstructured) {})
	allow := func(verbs ...string) {
		token := s.cluster.Account(t, s.ValuesNamespace, rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"applications"}, Verbs: verbs})
		s.Client = kube.New(kube.Config{Paths: []string{s.cluster.KubeconfigFor(t, token)}})
	}
	const rule = "{apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, patch]}"
	allow("get")
	s.pending("listing Applications", "a Role in the namespace "+s.ValuesNamespace, rule)
	allow("get", "list")
	s.pending("/app: permission denied", "/set: permission denied", rule)
	allow("get", "list", "patch")
	testenv.Check(t, s.refreshInfra())
}

func TestHardRefreshWithoutAnAnswer(t *testing.T) {
	s := newSite(t)
	s.add("set", ownedBySet, single+autoSync)
	s.Timeout = 5 * time.Second
	s.pending("did not finish in time")
}

func TestHardRefreshOfAnApplicationThatDoesNotRender(t *testing.T) {
	s := newSite(t)
	s.add("set", ownedBySet, single+autoSync)
	s.apps.Answer(func(app *unstructured.Unstructured) {
		app.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "ComparisonError", "message": "no such key"}}}
	})
	s.pending("/set: ComparisonError: no such key")
}

// The controller syncs in full only if it finds no record of an earlier sync.
func TestHardRefreshClearsTheLastSync(t *testing.T) {
	s := newSite(t)
	cases := map[string]struct {
		policy, outcome string
		cleared, kept   bool
	}{
		"differs":  {autoSync, "OutOfSync", true, false},
		"same":     {autoSync, "Synced", true, true},
		"manual":   {"", "OutOfSync", false, true},
		"disabled": {", syncPolicy: {automated: {enabled: false}}", "OutOfSync", false, true},
	}
	for name, c := range cases {
		s.add(name, ownedBySet, single+c.policy)
		s.apps.Merge(name, "status: {operationState: {phase: Succeeded, finishedAt: then}}")
	}
	s.apps.Answer(func(app *unstructured.Unstructured) {
		sync := map[string]any{"status": cases[app.GetName()].outcome, "cleared": testenv.Field(app, "status.operationState") == nil}
		_ = unstructured.SetNestedMap(app.Object, sync, "status", "sync")
	})
	testenv.Check(t, s.refreshInfra())
	for name, c := range cases {
		app := s.apps.Get(name)
		if testenv.Field(app, "status.sync.cleared") != c.cleared || (testenv.Field(app, "status.operationState.finishedAt") == "then") != c.kept {
			t.Errorf("%s has the status %v", name, app.Object["status"])
		}
	}
}

// A render or a sync that is under way may have the old values.
func TestHardRefreshWaitsItsTurn(t *testing.T) {
	for name, busy := range map[string]string{
		"render": "metadata: {annotations: {argocd.argoproj.io/refresh: hard}}",
		"sync":   "operation: {sync: {}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.add("set", ownedBySet, single+autoSync)
			s.apps.Merge("set", busy)
			const patience = 4
			var requests, patches atomic.Int32
			s.observe(func(r *http.Request) {
				switch n := requests.Add(1); {
				case r.Method == http.MethodPatch && n <= patience:
					t.Error("it did not wait")
				case r.Method == http.MethodPatch:
					patches.Add(1)
				case n >= patience:
					s.apps.Merge("set", "{operation: null, metadata: {annotations: null}}")
				}
			})
			if testenv.Check(t, s.refreshInfra()); patches.Load() != 1 {
				t.Errorf("%d requests for a refresh, want 1", patches.Load())
			}
		})
	}
}

func TestHardRefreshReachesARetryingSync(t *testing.T) {
	s := newSite(t)
	s.add("set", ownedBySet, single+autoSync)
	s.apps.Merge("set", "{operation: {sync: {}}, status: {operationState: {phase: Running, retryCount: 1}}}")
	// Only new manifests end this sync.
	s.apps.Answer(func(app *unstructured.Unstructured) { delete(app.Object, "operation") })
	testenv.Check(t, s.refreshInfra())
}
