//go:build argocd

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDServer checks that a server which is away or badly set up is loud, and loses nothing.
func TestArgoCDServer(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"not-covered", (*argoScenario).notCovered},
		{"cannot-deliver", (*argoScenario).cannotDeliver},
		{"killed", (*argoScenario).killed},
		{"change-and-revert", (*argoScenario).changeAndRevert},
		{"record", (*argoScenario).recordOfDeleted},
		{"no-controller", (*argoScenario).noController},
		{"replicas", (*argoScenario).replicas},
	})
}

// restartServer stops the server if it runs, and starts it with more arguments.
func (s *argoScenario) restartServer(more ...string) {
	s.t.Helper()
	_ = s.server.Terminate()
	command := s.server.Command
	defer func() { s.server.Command = command }()
	s.server.Command = slices.Concat(command, more)
	testenv.Check(s.t, s.server.Start(s.t.Context(), testenv.ServerWatches, testenv.ServerAnnounced))
}

// editRoles changes the rules of some Roles, and returns the function that restores them.
func (s *argoScenario) editRoles(namespace string, selects func(name string) bool, edit func(*rbacv1.PolicyRule)) (restore func()) {
	roles := s.Client.RbacV1().Roles(namespace)
	before := slices.DeleteFunc(testenv.Must(roles.List(s.t.Context(), metav1.ListOptions{}))(s.t).Items, func(r rbacv1.Role) bool { return !selects(r.Name) })
	for i := range before {
		before[i].ResourceVersion = ""
		edited := before[i].DeepCopy()
		for j := range edited.Rules {
			edit(&edited.Rules[j])
		}
		testenv.Must(roles.Update(s.t.Context(), edited, metav1.UpdateOptions{}))(s.t)
	}
	return func() {
		for _, role := range before {
			testenv.Must(roles.Update(s.t.Context(), &role, metav1.UpdateOptions{}))(s.t)
		}
	}
}

func (s *argoScenario) emptyRoles(namespace string, selects func(name string) bool) (restore func()) {
	return s.editRoles(namespace, selects, func(rule *rbacv1.PolicyRule) { rule.Resources = []string{"nothing"} })
}

func rotated(name, tag string, more ...string) string {
	return fmt.Sprintf("resource \"helmbridge_secret\" \"s\" {\n name = %q\n argocd_projects = [\"default\"]\n values_wo = { tag = %q, hooks = [] }\n %s\n}\n",
		name, tag, strings.Join(more, "\n"))
}

func (s *argoScenario) readsSecret(name string) {
	s.terraform.Apply(rotated(name, "0"))
	s.Submit(s.t, "", argoApplication(name, argoSpec("default", "source: "+pluginSource(s.classicChart(), "- secret: {name: "+name+"}", ""), syncAuto)))
	s.has("0", name)
}

// notCovered has set-ups under which a change could not be made safe, so it is not written.
func (s *argoScenario) notCovered() {
	s.readsSecret("uncovered")
	noServer := func() {
		testenv.Check(s.t, s.server.Terminate())
		testenv.Check(s.t, s.Client.CoordinationV1().Leases("helm-values").Delete(s.t.Context(), protocol.ServerName, metav1.DeleteOptions{}))
	}
	for i, fault := range []struct {
		cause string
		begin func()
	}{
		{"no helmbridge server is installed", noServer},
		{"runs without --redis", func() { s.restartServer("--redis=") }},
		{"runs without --watch-secrets", func() { s.restartServer("--watch-secrets=false") }},
	} {
		fault.begin()
		tag := fmt.Sprint(i + 1)
		s.terraform.Write("main.tf", rotated("uncovered", tag))
		testenv.Contains(s.t, s.terraform.OK("plan"), "Warning: Application argocd/uncovered: unconfirmed", fault.cause)
		testenv.Contains(s.t, afterPlan(s.terraform.Fails("apply", "-auto-approve")), "is not written", "argocd/uncovered", fault.cause)
		secrets := s.Client.CoreV1().Secrets("helm-values")
		live := testenv.Must(secrets.Get(s.t.Context(), "uncovered", metav1.GetOptions{}))(s.t)
		testenv.Contains(s.t, string(live.Data["values.yaml"]), fmt.Sprintf(`tag: "%d"`, i))

		// What another writer changes meanwhile arrives too.
		live.Data["values.yaml"] = fmt.Appendf(nil, "{tag: edited%s, hooks: []}", tag)
		testenv.Must(secrets.Update(s.t.Context(), live, metav1.UpdateOptions{}))(s.t)
		s.restartServer()
		s.has("edited"+tag, "uncovered")
		s.quietly(s.terraform.Apply(rotated("uncovered", tag, untilSynced)))
		s.hasNow(tag, "uncovered")
	}
}

func (s *argoScenario) cannotDeliver() {
	s.readsSecret("undelivered")
	wrongPassword := testenv.WriteFiles(s.t, s.t.TempDir(), map[string]string{"auth": "wrong"}) + "/auth"
	with := func(argument string) func() func() {
		return func() func() {
			s.restartServer(argument)
			return func() { s.restartServer() }
		}
	}
	denyPatch := func() func() {
		clusterRoles := s.Client.RbacV1().ClusterRoleBindings()
		binding := testenv.Must(clusterRoles.Get(s.t.Context(), "helmbridge-server", metav1.GetOptions{}))(s.t)
		testenv.Check(s.t, clusterRoles.Delete(s.t.Context(), binding.Name, metav1.DeleteOptions{}))
		restore := s.editRoles("argocd", func(name string) bool { return name == "helmbridge-server" }, func(rule *rbacv1.PolicyRule) {
			rule.Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "patch" })
		})
		return func() {
			binding.ResourceVersion = ""
			testenv.Must(clusterRoles.Create(s.t.Context(), binding, metav1.CreateOptions{}))(s.t)
			restore()
		}
	}
	for i, fault := range []struct {
		cause string
		begin func() (mend func())
	}{
		{"WRONGPASS", with("--redis-password-file=" + wrongPassword)},
		// In another database the server finds no key of the form that it knows.
		{"keys of a form that helmbridge does not know", with("--redisdb=1")},
		{"resources: [applications], verbs: [patch]", denyPatch},
	} {
		mend := fault.begin()
		config := rotated("undelivered", fmt.Sprint(i+1), untilSynced)
		testenv.Contains(s.t, s.applyFails(config), "Error: Application argocd/undelivered: failed", fault.cause)
		s.hasNow(fmt.Sprint(i), "undelivered")
		mend()
		s.has(fmt.Sprint(i+1), "undelivered")
		s.quietly(s.terraform.Apply(config))
		s.terraform.Converged()
	}
}

func (s *argoScenario) killed() {
	s.terraform.Apply(tagged("missed", "1"))
	apps := s.onBothRoutes("missed")
	s.has("1", apps...)

	// The Lease of a server that was killed just now is as fresh as any.
	s.server.Kill()
	s.configure("timeout = 2")
	s.warnsOnce(s.terraform.Apply(tagged("missed", "2")), "argocd/missed-git and 1 more: unconfirmed", "does not answer")
	testenv.Contains(s.t, s.applyFails(tagged("missed", "2", untilSynced)), "Error: Application argocd/missed-git and 1 more: unconfirmed")
	output, err := s.helmbridge("status")
	testenv.Contains(s.t, fmt.Sprint(output, err), "does not answer", "exit status 1")
	s.apps.Merge("missed-git", "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}")
	s.reports("missed-git", "failed to get git client")
	s.restartServer()
	s.has("2", apps...)

	// The times in the Lease are another machine's, and decide nothing.
	stop := make(chan struct{})
	defer close(stop)
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(200 * time.Millisecond):
				skewed := []byte(`{"spec": {"renewTime": "2001-01-01T00:00:00.000000Z"}}`)
				leases := s.Client.CoordinationV1().Leases("helm-values")
				_, _ = leases.Patch(s.t.Context(), protocol.ServerName, "application/merge-patch+json", skewed, metav1.PatchOptions{})
			}
		}
	}()
	s.configure("values_server = true")
	s.quietly(s.terraform.Apply(tagged("missed", "3", untilSynced)))
	s.hasNow("3", apps...)
}

// changeAndRevert has Argo CD deploy the content in between, so that the server finds the object as it knew it.
func (s *argoScenario) changeAndRevert() {
	s.edit("reverted", "{tag: right, hooks: []}")
	s.Submit(s.t, "", argoApplication("reverted", s.reading("reverted")))
	s.has("right", "reverted")
	s.delivered()
	testenv.Check(s.t, s.server.Terminate())
	s.edit("reverted", "{tag: wrong, hooks: []}")
	s.replace("applications", "reverted", "/spec/source/targetRevision", "6.7.2")
	s.has("wrong", "reverted")
	s.edit("reverted", "{tag: right, hooks: []}")
	s.restartServer()
	s.has("right", "reverted")

	// A restart alone delivers nothing.
	s.delivered()
	s.restartServer()
	s.delivered()
	if strings.Contains(s.server.Log(), "refreshed an Application") {
		s.t.Errorf("a restart without a change refreshed:\n%s", s.server.Log())
	}
}

func (s *argoScenario) recordOfDeleted() {
	s.edit("listed", "{tag: a, hooks: []}")
	s.Submit(s.t, "", argoApplication("short-lived", s.reading("listed")))
	s.has("a", "short-lived")
	s.edit("listed", "{tag: b, hooks: []}")
	s.has("b", "short-lived")
	s.removeApplications()
	s.delivered()
	testenv.Eventually(s.t, "the deleted Application has no render, and is not in the record", func() bool {
		return len(s.renders("short-lived")) == 0 && !strings.Contains(fmt.Sprint(s.record()), "short-lived")
	})
}

func (s *argoScenario) noController() {
	s.terraform.Apply(tagged("unanswered", "1"))
	apps := s.onBothRoutes("unanswered")
	s.has("1", apps...)
	s.StopComponent(testenv.ArgoCDController)
	s.configure("timeout = 3")
	s.warnsOnce(s.terraform.Apply(tagged("unanswered", "2")), ": unconfirmed", "Argo CD has not rendered the change yet")
	testenv.Contains(s.t, s.applyFails(tagged("unanswered", "2", untilRendered)), "Error: Application argocd/unanswered-git and 1 more: unconfirmed")
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDController))
	s.configure("")
	s.quietly(s.terraform.Apply(tagged("unanswered", "2", untilSynced)))
	s.hasNow("2", apps...)
}

// service stands for the chart's Service: it sends each request to the next of its endpoints.
type service struct {
	mu        sync.Mutex
	endpoints []*testenv.Server
	requests  int
	failures  atomic.Int32
	// intercept, if set, sees each request before an endpoint does.
	intercept atomic.Pointer[func(*http.Request)]
}

func (s *argoScenario) startService() *service {
	testenv.Check(s.t, s.server.Terminate())
	balancer := &service{}
	web := &http.Server{Addr: s.server.Address, ReadHeaderTimeout: time.Minute, Handler: &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if intercept := balancer.intercept.Load(); intercept != nil {
				(*intercept)(r.In)
			}
			balancer.mu.Lock()
			defer balancer.mu.Unlock()
			balancer.requests++
			r.SetURL(&url.URL{Scheme: "http", Host: balancer.endpoints[balancer.requests%len(balancer.endpoints)].Address})
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			balancer.failures.Add(1)
			w.WriteHeader(http.StatusBadGateway)
		},
	}}
	go func() { _ = web.ListenAndServe() }()
	s.t.Cleanup(func() { _ = web.Close() })
	return balancer
}

func (b *service) route(endpoints ...*testenv.Server) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endpoints = endpoints
}

func (s *argoScenario) startReplica() *testenv.Server {
	replica := s.server.Replica(s.t)
	testenv.Check(s.t, replica.Start(s.t.Context(), testenv.ServerReady))
	return replica
}

func (s *argoScenario) replicas() {
	balancer := s.startService()
	pods := []*testenv.Server{s.startReplica(), s.startReplica()}
	balancer.route(pods...)
	s.terraform.Apply(tagged("twice", "0"))
	apps := s.onBothRoutes("twice")
	s.has("0", apps...)

	var stop atomic.Bool
	var fetching sync.WaitGroup
	clones := 0
	fetching.Go(func() {
		for ; !stop.Load(); clones++ {
			if output, err := s.server.Clone(s.t.Context(), "default", "twice", s.t.TempDir()); err != nil {
				s.t.Errorf("a fetch failed: %v\n%s", err, output)
			}
		}
	})
	for i, old := range slices.Clone(pods) {
		pods = append(pods[1:], s.startReplica())
		balancer.route(pods...)
		s.edit("twice", fmt.Sprintf("{tag: rolled%d, hooks: []}", i))
		time.Sleep(old.PreStop)
		testenv.Check(s.t, old.Terminate())
		s.has(fmt.Sprint("rolled", i), apps...)
	}
	stop.Store(true)
	fetching.Wait()
	if clones == 0 || balancer.failures.Load() > 0 {
		s.t.Errorf("%d requests failed during %d clones", balancer.failures.Load(), clones)
	}

	s.delivered()
	elected := slices.IndexFunc(pods, func(pod *testenv.Server) bool { return strings.Contains(pod.Log(), testenv.ServerWatches) })
	if other := pods[1-elected]; strings.Contains(other.Log(), testenv.ServerWatches) {
		s.t.Error("both replicas deliver")
	}
	balancer.route(pods[1-elected])
	pods[elected].Kill()
	killedAt := time.Now()
	s.quietly(s.terraform.Apply(tagged("twice", "taken-over", untilSynced)))
	s.t.Logf("the other replica had delivered %s after the kill; the rolling restart served %d clones", time.Since(killedAt).Round(time.Second), clones)
	s.hasHad("0 rolled0 rolled1 taken-over", apps...)
}
