//go:build argocd

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// TestArgoCDVerdict brings about each state on a real Argo CD, and then removes its cause as the control. TestArgoCDServer has "unconfirmed".
func TestArgoCDVerdict(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t, "ARGOCD_HYDRATOR_ENABLED=true").run(t, []namedScenario{
		{"not-read", (*argoScenario).notRead},
		{"overridden", (*argoScenario).overridden},
		{"no-effect", (*argoScenario).noEffect},
		{"person", (*argoScenario).person},
		{"window", (*argoScenario).window},
		{"skipped-and-pinned", (*argoScenario).skippedAndPinned},
		{"suspended", (*argoScenario).suspended},
		{"pruning", (*argoScenario).pruning},
		{"hydrator", (*argoScenario).hydrator},
		{"failed", (*argoScenario).failed},
		{"source-refused", (*argoScenario).sourceRefused},
		{"enforce", (*argoScenario).enforce},
		{"uploaded-chart", (*argoScenario).uploadedChart},
	})
}

// expectation is what a change of a ConfigMap leads to.
type expectation struct {
	name string
	// values are further values beside the tag, which is new for each apply.
	values string
	state  string
	// fails is set if wait_for makes it an error, and atPlan if the plan tells it too.
	fails, atPlan bool
	phrases       []string
}

// expect applies a change without wait_for and one with it, and asks status. With so long a time-out, only a verdict can end the wait.
func (s *argoScenario) expect(e expectation) {
	s.t.Helper()
	s.configure("timeout = 3600")
	config := func(more ...string) string {
		return publishedValues(e.name, fmt.Sprintf("tag = %q, hooks = [], %s", "CANARY-"+testenv.RandomName(), e.values), more...)
	}
	s.terraform.Write("main.tf", config())
	if plan := s.terraform.OK("plan", "-out", "plan"); strings.Contains(plan, ": "+e.state) != e.atPlan {
		s.t.Errorf("that the plan tells %q is not %v:\n%s", e.state, e.atPlan, plan)
	}
	phrases := append(e.phrases, ": "+e.state+" (ConfigMap helm-values/"+e.name+")")
	s.tells(s.terraform.OK("apply", "plan"), append(phrases, "Warning: Application")...)
	s.terraform.Converged()

	s.terraform.Write("main.tf", config(untilHealthy))
	s.terraform.OK("plan", "-out", "plan")
	if e.fails {
		s.tells(s.terraform.Fails("apply", "plan"), append(phrases, "Error: Application")...)
		s.terraform.OK("plan", "-out", "plan")
		s.tells(s.terraform.Fails("apply", "plan"), append(phrases, "Error: Application")...)
	} else {
		s.tells(s.terraform.OK("apply", "plan"), append(phrases, "Warning: Application")...)
		s.terraform.Converged()
	}
	status, _ := s.helmbridge("status", "configmap/"+e.name)
	s.tells(status, append(e.phrases, e.state+": ConfigMap")...)
}

// tells checks a message, which must show no value.
func (s *argoScenario) tells(output string, phrases ...string) {
	s.t.Helper()
	testenv.Contains(s.t, output, phrases...)
	if _, messages, _ := strings.Cut(output, "Application "); strings.Contains(messages, "CANARY") {
		s.t.Errorf("a value shows in:\n%s", output)
	}
}

// control changes the ConfigMap without wait_for and with it, which must both be silent and true.
func (s *argoScenario) control(name string, apps ...string) {
	s.t.Helper()
	s.configure("")
	s.quietly(s.terraform.Apply(tagged(name, "control")))
	s.quietly(s.terraform.Apply(tagged(name, "last", untilHealthy)))
	s.hasNow("last", apps...)
	s.terraform.Converged()
	if status := testenv.Must(s.helmbridge("status", "configmap/"+name))(s.t); strings.Count(status, " deployed\n") != len(apps) {
		s.t.Errorf("status says:\n%s", status)
	}
}

// begin publishes a ConfigMap, and waits until an Application on each route has it.
func (s *argoScenario) begin(name string, edits ...string) []string {
	s.t.Helper()
	s.terraform.Apply(tagged(name, "first"))
	apps := s.onBothRoutes(name, edits...)
	s.has("first", apps...)
	return apps
}

func (s *argoScenario) respec(name, spec string) {
	s.t.Helper()
	s.apps.Merge(name, "{metadata: {annotations: {argocd.argoproj.io/refresh: normal}}, spec: "+spec+"}")
	s.await(name, "is compared again", func() bool {
		app := s.apps.Get(name)
		return app.GetAnnotations()[testenv.RefreshAnnotation] == "" && testenv.Field(app, "operation") == nil
	})
}

func (s *argoScenario) notRead() {
	apps := s.begin("unnamed")
	git := s.readingByGit("unnamed")
	s.respec(apps[0], strings.Replace(git, "$infra0/values.yaml", "", 1))
	s.respec(apps[1], strings.Replace(s.reading("unnamed"), "configMap: {name: 'unnamed'}", "{configMap: {name: unnamed, key: typo}, optional: true}", 1))
	otherKey := strings.Replace(git, "valueFiles: [$infra0/values.yaml", "ignoreMissingValueFiles: true, valueFiles: [$infra0/v.yml", 1)
	s.Submit(s.t, "", argoApplication("unnamed-key", otherKey)+
		argoApplication("unnamed-host", strings.Replace(git, "http://127.0.0.1"+strings.TrimPrefix(s.server.Address, "127.0.0.1"), "http://localhost"+
			strings.TrimPrefix(s.server.Address, "127.0.0.1"), 1)))
	s.expect(expectation{name: "unnamed", state: "not read", fails: true, atPlan: true, phrases: []string{
		"no values file names a key of it", `has no key "typo"`, `has no key "v.yml"`, "spells the server's address otherwise",
	}})
	_, err := s.helmbridge("render", "--app", apps[0], "--strict")
	testenv.Contains(s.t, fmt.Sprint(err), "--strict allows none", "not read")

	// A first publication fails as well.
	s.terraform.OK("destroy", "-auto-approve")
	testenv.Contains(s.t, s.applyFails(tagged("unnamed", "again", untilHealthy)), "Error: Application argocd/unnamed-git: not read")
	for _, name := range []string{"unnamed-key", "unnamed-host"} {
		testenv.Check(s.t, s.apps.API.Delete(s.t.Context(), name, metav1.DeleteOptions{}))
	}
	s.respec(apps[0], git)
	s.respec(apps[1], s.reading("unnamed"))
	s.terraform.Apply(tagged("unnamed", "again", untilHealthy))
	s.control("unnamed", apps...)
	if _, err := s.helmbridge("render", "--app", apps[0], "--strict"); err != nil && strings.Contains(err.Error(), "not read") {
		s.t.Error(err)
	}
}

func (s *argoScenario) overridden() {
	apps := s.begin("loser")
	s.edit("winner", "tag: CANARY-winner")
	withHelm := func(settings string) string {
		return strings.Replace(s.readingByGit("loser"), "helm: {", "helm: {"+settings+", ", 1)
	}
	s.respec(apps[0], withHelm("parameters: [{name: tag, value: CANARY-parameter}]"))
	s.respec(apps[1], strings.Replace(s.reading("loser"), `'loser'}\n`, `'loser'}\n- inline: {tag: CANARY-inline}\n`, 1))
	s.Submit(s.t, "", argoApplication("loser-object", withHelm("valuesObject: {tag: CANARY-object}"))+argoApplication("loser-later", s.reading("loser", "winner")))
	s.has("CANARY-object", "loser-object")
	s.has("CANARY-winner", "loser-later")
	e := expectation{name: "loser", state: "overridden", fails: true, atPlan: true, phrases: []string{
		"tag loses to helm.parameters[0]", "tag loses to valuesSources[1]: inline",
		"tag loses to helm.valuesObject", "tag loses to valuesSources[1]: ConfigMap helm-values/winner",
	}}
	s.expect(e)

	// One consumer that gets the value makes the overrides deliberate.
	s.Submit(s.t, "", argoApplication("loser-plain", s.readingByGit("loser")))
	s.await("loser-plain", "is Synced", func() bool { return s.is("loser-plain", "Synced") })
	e.fails = false
	s.expect(e)

	// A change of another key loses nothing.
	s.terraform.Apply(tagged("loser", "same"))
	s.quietly(s.terraform.Apply(publishedValues("loser", `tag = "same", hooks = [], other = 1`, untilHealthy)))

	// Only the preview reads a file in Git.
	s.removeApplications()
	git := testenv.Must(chartserver.NewGit(chartserver.Options{}, s.t.TempDir()))(s.t)
	defer git.Close()
	testenv.Must(git.Commit("gitops", map[string]string{"prod.yaml": "tag: CANARY-git"}))(s.t)
	s.Submit(s.t, "", argoApplication("loser-file", strings.NewReplacer("values.yaml]", "values.yaml, $values/prod.yaml]",
		"ref: infra0}", fmt.Sprintf("ref: infra0}, {repoURL: '%s/gitops.git', ref: values}", git.URL)).Replace(s.readingByGit("loser"))))
	s.has("CANARY-git", "loser-file")
	s.configure(`preview = "warn"`)
	testenv.Contains(s.t, afterPlan(s.applyFails(tagged("loser", "lost", untilHealthy))), "Error: Application argocd/loser-file: overridden", "$values/prod.yaml")

	// Without it, the sync for a hook must not pass for the value's arrival.
	s.configure("")
	s.terraform.Apply(publishedValues("loser", `tag = "hooked", other = 1`, untilHealthy))
	s.await("loser-file", "has run its hook", func() bool { return s.live("loser-file-pre-upgrade").Name != "" })
	s.warnsOnce(s.terraform.Apply(publishedValues("loser", `tag = "lost", other = 1`, untilHealthy)), "argocd/loser-file: no effect")
}

func (s *argoScenario) noEffect() {
	s.terraform.Apply(tagged("ignored", "first"))
	apps := s.onBothRoutes("ignored", "project: default,", "project: default, ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data]}],")
	s.has("first", apps...)
	s.expect(expectation{name: "ignored", state: "no effect", phrases: []string{"nothing that Argo CD compares differs", "argocd/ignored-sidecar"}})

	// A value that only some of its consumers use is no fault.
	s.respec(apps[0], "{ignoreDifferences: null}")
	s.quietly(s.terraform.Apply(tagged("ignored", "partly", untilHealthy)))
	s.respec(apps[1], "{ignoreDifferences: null}")
	s.control("ignored", apps...)
}

func (s *argoScenario) person() {
	apps := s.begin("manual")
	s.respec(apps[0], "{syncPolicy: null}")
	s.respec(apps[1], "{syncPolicy: {automated: {enabled: false}}}")
	s.expect(expectation{name: "manual", state: "waits for a person", atPlan: true, phrases: []string{"Sync it", "argocd/manual-sidecar"}})
	s.quietly(s.terraform.Apply(tagged("manual", "rendered", untilRendered)))
	s.hasNow("first", apps...)
	s.respec(apps[0], "{syncPolicy: {automated: {}}}")
	s.respec(apps[1], "{syncPolicy: {automated: {enabled: true}}}")
	s.control("manual", apps...)
}

func (s *argoScenario) window() {
	setWindows := func(windows string) {
		patch := testenv.Must(testenv.Manifests(s.t, "spec: {syncWindows: "+windows+"}")[0].MarshalJSON())(s.t)
		projects := s.Dynamic.Resource(testenv.ArgoCDResource("appprojects")).Namespace("argocd")
		testenv.Must(projects.Patch(s.t.Context(), "default", "application/merge-patch+json", patch, metav1.PatchOptions{}))(s.t)
	}
	const closed = "[{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['night-*'], timeZone: Asia/Tokyo}]"
	defer setWindows("null")
	apps := s.begin("night")
	setWindows(closed)
	phrases := []string{`a sync window is closed: the deny window "* * * * *"`, "argocd/night-sidecar"}
	s.expect(expectation{name: "night", state: "blocked", fails: true, phrases: phrases})
	s.hasNow("first", apps...)
	setWindows("[{kind: deny, schedule: '* * * * *', duration: 1h, applications: [other]}, {kind: allow, schedule: '* * * * *', duration: 1h, namespaces: ['*']}]")
	s.control("night", apps...)

	// The sync for a hook waits for the window too.
	config := func(host string) string {
		return publishedValues("night", fmt.Sprintf(`tag = "last", hooks = ["pre-upgrade"], onlyForHooks = %q`, host), untilSynced)
	}
	s.terraform.Apply(config("day"))
	setWindows(closed)
	testenv.Contains(s.t, s.applyFails(config("night")), "argocd/night-git and 1 more: blocked")
	for _, app := range apps {
		if !s.is(app, "Synced") || s.live(app + "-pre-upgrade").Data["host"] != "day" {
			s.t.Errorf("%s was synced in a closed window", app)
		}
	}
	setWindows("null")
	for _, app := range apps {
		s.await(app, "has run its hook", func() bool { return s.live(app + "-pre-upgrade").Data["host"] == "night" })
	}
}

func (s *argoScenario) skippedAndPinned() {
	apps := s.begin("stuck")
	commit := s.server.Head(s.t.Context(), "default", "stuck")
	s.Submit(s.t, "", argoApplication("stuck-pinned", strings.Replace(s.readingByGit("stuck"), "ref: infra0", "ref: infra0, targetRevision: '"+commit+"'", 1)))
	s.has("first", "stuck-pinned")
	for _, app := range apps {
		s.apps.Merge(app, `metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}`)
	}
	s.expect(expectation{name: "stuck", state: "blocked", fails: true, atPlan: true, phrases: []string{
		"argocd.argoproj.io/skip-reconcile", "argocd/stuck-sidecar", "is pinned to the commit " + commit, "Remove targetRevision",
	}})
	for _, app := range apps {
		s.apps.Merge(app, "metadata: {annotations: {argocd.argoproj.io/skip-reconcile: null}}")
	}
	s.respec("stuck-pinned", s.readingByGit("stuck"))
	s.control("stuck", append(apps, "stuck-pinned")...)
}

func (s *argoScenario) suspended() {
	// That lets Terraform read the workloads, and so tell which is to blame.
	s.asAdministrator()
	apps := s.begin("paused")
	s.expect(expectation{name: "paused", values: `deployments = [{ name = "web", paused = true }]`, state: "blocked", fails: true, phrases: []string{
		"it is Suspended: Deployment default/paused-git-web (paused)", "it is Suspended: Deployment default/paused-sidecar-web",
	}})
	s.control("paused", apps...)
}

func (s *argoScenario) pruning() {
	s.terraform.Apply(publishedValues("kept", `tag = "first", hooks = [], deployments = [{ name = "web" }]`))
	apps := s.onBothRoutes("kept", "prune: true", "")
	s.has("first", apps...)
	s.expect(expectation{name: "kept", state: "blocked", fails: true, phrases: []string{
		"may not prune Deployment default/kept-git-web", "may not prune Deployment default/kept-sidecar-web",
	}})
	for _, app := range apps {
		s.respec(app, "{syncPolicy: {automated: {prune: true}}}")
	}
	s.control("kept", apps...)
}

func (s *argoScenario) failed() {
	// That lets Terraform read the workloads, and so tell which is to blame.
	s.asAdministrator()
	apps := s.begin("broken", "syncOptions:", "retry: {limit: 0}, syncOptions:")
	s.expect(expectation{name: "broken", values: `pin = "CANARY-pin"`, state: "failed", fails: true, phrases: []string{
		"it does not render", "schema", "argocd/broken-git", "argocd/broken-sidecar",
	}})
	s.hasNow("first", apps...)
	s.expect(expectation{name: "broken", values: `refusedLabel = "CANARY_name"`, state: "failed", fails: true, phrases: []string{
		"sync failed", "argocd/broken-git", "argocd/broken-sidecar",
	}})

	const deployments = `deployments = [{ name = "good" }, { name = "web" }]`
	s.quietly(s.terraform.Apply(publishedValues("broken", `tag = "2", hooks = [], `+deployments, untilSynced)))
	for _, app := range apps {
		s.finishDeployment(app+"-good", true)
		s.finishDeployment(app+"-web", false)
	}
	s.expect(expectation{name: "broken", values: deployments, state: "failed", fails: true, phrases: []string{
		"it is Degraded: Deployment default/broken-git-web (ProgressDeadlineExceeded)", "it is Degraded: Deployment default/broken-sidecar-web",
	}})
	s.control("broken", apps...)
}

// sourceRefused has a project whose sourceRepos lack the server, beside a consumer that gets the change.
func (s *argoScenario) sourceRefused() {
	apps := s.begin("unlisted")
	projects := s.Dynamic.Resource(testenv.ArgoCDResource("appprojects")).Namespace("argocd")
	admit := func(repositories string) {
		patch := fmt.Appendf(nil, `{"spec": {"sourceRepos": [%q]}}`, repositories)
		testenv.Must(projects.Patch(s.t.Context(), "default", "application/merge-patch+json", patch, metav1.PatchOptions{}))(s.t)
	}
	defer admit("*")
	rejected := func() bool {
		s.respec(apps[0], "{}")
		return strings.Contains(fmt.Sprint(testenv.Field(s.apps.Get(apps[0]), "status.conditions")), "InvalidSpecError")
	}
	admit(s.classic)
	s.await(apps[0], "is refused", rejected)
	s.expect(expectation{name: "unlisted", state: "failed", fails: true, atPlan: true, phrases: []string{"argocd/unlisted-git", "sourceRepos"}})
	admit("*")
	s.await(apps[0], "is admitted", func() bool { return !rejected() })
	s.control("unlisted", apps...)
}

// enforce has the changes that it must stop at the plan, and lets each through for an excepted Application.
func (s *argoScenario) enforce() {
	s.begin("guarded")
	stops := func(config string, phrases ...string) {
		s.t.Helper()
		s.terraform.Write("main.tf", config)
		s.configure(`preview = "enforce", preview_except = ["argocd/other-*"]`)
		testenv.Contains(s.t, s.terraform.Fails("plan"), append(phrases, "preview_except")...)
		s.configure(`preview = "enforce", preview_except = ["argocd/guarded-*"]`)
		testenv.Contains(s.t, s.terraform.OK("plan"), phrases...)
	}
	restore := s.editRoles("argocd", func(name string) bool { return name == "terraform" }, func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "appprojects" {
			rule.Verbs = []string{"watch"}
		}
	})
	stops(tagged("guarded", "2"), "cannot be previewed", "resources: [appprojects], verbs: [list]")
	restore()

	first := tagged("guarded", "first")
	stops(strings.Replace(first, `name = "guarded"`, `name = "renamed"`, 1), "will be deleted, but is still used", "argocd/guarded-git stops rendering")
	stops(strings.Replace(first, `["default"]`, `["other"]`, 1), "loses a grant")
	stops(tagged("guarded", "first", `key = "other.yaml"`), "loses a key")

	helm4Only := publishedValues("guarded", `tag = "2", hooks = [], template = "{{ mustToYaml 1 }}"`)
	testenv.Check(s.t, s.apps.API.Delete(s.t.Context(), "guarded-sidecar", metav1.DeleteOptions{}))
	stops(helm4Only, "under Helm 3")
	s.terraform.Write("provider.tf", "provider \"helmbridge\" {\n helm_version = 4\n argocd = { preview = \"enforce\" }\n}")
	s.terraform.OK("plan")

	s.configure(`preview = "enforce"`)
	s.terraform.Apply(tagged("guarded", "2", untilSynced))
	testenv.Contains(s.t, s.terraform.OK("destroy", "-auto-approve"), "Warning: ConfigMap helm-values/guarded will be deleted")
}

func (s *argoScenario) hydrator() {
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDCommitServer))
	repository := gitRepository(s.t, map[string]string{"secret.yaml": testenv.ReadEncrypted(s.t, "age.yaml")})
	hydrated := func(name, sources string) string {
		dry := pluginSource(fmt.Sprintf("repoURL: %q, targetRevision: HEAD, path: charts/app", repository), sources, "")
		hydrator := fmt.Sprintf("sourceHydrator: {drySource: %s, syncSource: {targetBranch: %s, path: out}}", dry, name)
		return argoApplication(name, argoSpec("default", hydrator, syncAuto))
	}
	s.terraform.Apply(publishedValues("hydrated", `tag = "1", hooks = []`))
	s.Submit(s.t, "", hydrated("hydrated", "- configMap: {name: hydrated}")+hydrated("hydrated-secret", "- file: secrets:///secret.yaml"))
	s.has("1", "hydrated")
	s.await("hydrated-secret", "is refused", func() bool {
		return strings.Contains(fmt.Sprint(testenv.Field(s.apps.Get("hydrated-secret"), "status")), "sourceHydrator would commit its content to Git")
	})
	history := testenv.Must(exec.Command("git", "-C", strings.TrimPrefix(repository, "file://"), "log", "--all", "--patch").Output())(s.t)
	if !strings.Contains(string(history), "out/manifest.yaml") || strings.Contains(string(history), "CANARY") {
		s.t.Errorf("the repository holds:\n%s", history)
	}
	s.expect(expectation{name: "hydrated", state: "blocked", fails: true, atPlan: true, phrases: []string{"The change arrives with the next commit"}})
	s.hasNow("1", "hydrated")
}

// uploadedChart asks for a diff with a chart that prints its values, as anybody may who can view the Application.
func (s *argoScenario) uploadedChart() {
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDAPI))
	defer s.StopComponent(testenv.ArgoCDAPI)
	s.terraform.Apply(rotated("uploaded", "CANARY-secret") + tagged("uploaded", "public"))
	chart := fmt.Sprintf("repoURL: %q, path: charts/app", s.git)
	checkout := testenv.WriteFiles(s.t, s.t.TempDir(), map[string]string{
		"charts/app/Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
		"charts/app/templates/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: shown}, data: {shown: "is-{{ .Values.tag }}"}}`,
	})
	for kind, want := range map[string]string{"configMap": "is-public", "secret": "an uploaded chart could show its content"} {
		name := "uploaded-" + strings.ToLower(kind)
		s.Submit(s.t, "", argoApplication(name, argoSpec("default", "source: "+pluginSource(chart, "- "+kind+": {name: uploaded}", ""), syncManual)))
		s.await(name, "is compared", func() bool { return s.is(name, "OutOfSync") })
		output, _ := s.Command(s.t.Context(), "app", "diff", name, "--local", checkout, "--server-side-generate").CombinedOutput()
		testenv.Contains(s.t, string(output), want)
		if strings.Contains(string(output), "is-CANARY") {
			s.t.Errorf("the upload shows the Secret:\n%s", output)
		}
	}
}
