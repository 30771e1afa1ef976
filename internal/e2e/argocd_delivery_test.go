//go:build argocd

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/realcharts"
)

// TestArgoCDDelivery checks on a real Argo CD that a change arrives, once, whatever Argo CD is doing at the time.
func TestArgoCDDelivery(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"example", (*argoScenario).example},
		{"both-routes", (*argoScenario).bothRoutes},
		{"render-under-way", (*argoScenario).renderUnderWay},
		{"running-sync", (*argoScenario).runningSync},
		{"retries", (*argoScenario).retries},
		{"own-retries", (*argoScenario).ownRetries},
		{"cached-error", (*argoScenario).cachedError},
		{"hooks", (*argoScenario).hooks},
		{"unseen-hooks", (*argoScenario).unseenHooks},
		{"many-objects", (*argoScenario).manyObjects},
		{"held", (*argoScenario).held},
		{"follower", (*argoScenario).follower},
		{"generate-paths", (*argoScenario).generatePaths},
		{"namespaces", (*argoScenario).namespaces},
		{"first-apply", (*argoScenario).firstApply},
		{"no-kind", (*argoScenario).noKind},
	})
}

func (s *argoScenario) bothRoutes() {
	config := func(tag string) string { return publishedValues("both", fmt.Sprintf("tag = %q", tag), untilHealthy) }
	s.terraform.Apply(config("1"))
	apps := append(s.onBothRoutes("both"), "both-set", "both-healing")
	s.Submit(s.t, "", argoApplicationSet("both-set", s.reading("both"))+
		argoApplication("both-healing", strings.Replace(s.reading("both"), "prune: true", "selfHeal: true", 1))+
		argoApplication("stranger", strings.Replace(s.reading("both"), "project: default", "project: other", 1)))
	s.has("1", apps...)
	// The second change returns to a commit that Argo CD has synced before.
	for _, tag := range []string{"2", "1"} {
		s.quietly(s.terraform.Apply(config(tag)))
		s.hasNow(tag, apps...)
		s.terraform.Converged()
	}
	s.quietly(s.terraform.Apply(strings.Replace(config("1"), untilHealthy, `labels = { team = "a" }`, 1)))
	s.edit("both", "tag: edited")
	for _, app := range apps {
		s.deployed(app, "edited")
	}
	s.delivered()
	for _, app := range apps {
		if syncs := s.syncs(app); syncs != 4 {
			s.t.Errorf("the creation and three changes made %s sync %d times", app, syncs)
		}
	}
}

// renderUnderWay has a render read the old content and store it after the deletion. The controller then
// starts a sync of it, which takes the mark away. A second change comes while the refresh is being served.
func (s *argoScenario) renderUnderWay() {
	s.edit("slow", "{tag: old, hooks: []}")
	s.Submit(s.t, "", argoApplication("slow", s.reading("slow")))
	s.has("old", "slow")
	for _, step := range []struct{ spec, tags string }{
		{"{source: {targetRevision: 6.7.2}}", "new"},
		{"{source: {plugin: {env: [{name: A, value: b}]}}}", "newer newest"},
	} {
		s.t.Run(step.tags, func(t *testing.T) {
			waiting, resume := s.PauseRenders(t, "slow")
			s.apps.Merge("slow", "spec: "+step.spec)
			testenv.Eventually(t, "the render has read the old content", waiting)
			tags := strings.Fields(step.tags)
			for _, tag := range tags {
				s.edit("slow", fmt.Sprintf("{tag: %s, hooks: []}", tag))
				s.await("slow", "is asked to refresh", func() bool { return s.apps.Get("slow").GetAnnotations()[testenv.RefreshAnnotation] != "" })
			}
			resume()
			s.has(tags[len(tags)-1], "slow")
			s.delivered()
		})
	}
	s.hasHad("old new newest", "slow")
}

// runningSync changes the value while a hook of the earlier one runs. Each workload must come after its own hook.
func (s *argoScenario) runningSync() {
	s.terraform.Apply(publishedValues("hook", `tag = "1", hooks = [], deployments = [{ name = "migration", hook = "pre-upgrade" }]`))
	s.Submit(s.t, "", argoApplication("hook", s.reading("hook")))
	s.await("hook", "runs its hook", func() bool { return s.deployment("hook-migration") != nil })
	s.configure("timeout = 3")
	second := publishedValues("hook", `tag = "2"`)
	s.warnsOnce(s.terraform.Apply(second), "argocd/hook: unconfirmed", "an earlier sync is still running")
	s.finishDeployment("hook-migration", true)
	s.deployed("hook", "2")
	s.hasHad("1 2", "hook")
	s.configure("")
	testenv.Contains(s.t, s.terraform.Apply(second), "1 changed")
	s.terraform.Converged()
	if syncs := s.syncs("hook"); syncs != 2 {
		s.t.Errorf("it has synced %d times", syncs)
	}
}

// retries has a sync fail on a value, and pause for an hour before its next attempt.
func (s *argoScenario) retries() {
	s.terraform.Apply(tagged("retried", "1"))
	apps := s.onBothRoutes("retried", "syncOptions:", "retry: {limit: 5, backoff: {duration: 1h, maxDuration: 1h}}, syncOptions:")
	// With retry.refresh, Argo CD may take the fix into the running sync.
	apps = append(apps, "retried-refresh")
	s.Submit(s.t, "", argoApplication("retried-refresh", strings.Replace(s.readingByGit("retried"), "syncOptions:",
		"retry: {limit: -1, refresh: true, backoff: {duration: 1s, maxDuration: 1s}}, syncOptions:", 1)))
	s.has("1", apps...)
	testenv.Contains(s.t, s.terraform.Apply(publishedValues("retried", `tag = "2", hooks = [], refusedLabel = "x"`)),
		"retried-git: failed", "retried-sidecar: failed", "Argo CD is trying again")
	s.configure("timeout = 30")
	s.quietly(s.terraform.Apply(tagged("retried", "3", untilSynced)))
	s.hasNow("3", apps...)
}

// ownRetries is retries for a helmbridge_application, which no server helps.
func (s *argoScenario) ownRetries() {
	s.asAdministrator()
	config := func(values, wait string) string {
		retried := strings.Replace(s.ownApplication("own-retried", "own-retried", wait), "automated = {}",
			`automated = {}, retry = { limit = 5, backoff = { duration = "1h", maxDuration = "1h" } }`, 1)
		return publishedValues("own-retried", "hooks = [], "+values) + retried
	}
	s.terraform.Apply(config(`tag = "1"`, untilSynced))
	testenv.Contains(s.t, s.terraform.Apply(config(`tag = "2", refusedLabel = "x"`, "")), "Argo CD is trying again")
	s.quietly(s.terraform.Apply(config(`tag = "3"`, untilSynced+"\n timeout = 60")))
	s.hasNow("3", "own-retried")
}

// cachedError takes the sidecar's permission away until Argo CD has cached the error.
func (s *argoScenario) cachedError() {
	s.terraform.Apply(tagged("unread", "1"))
	s.Submit(s.t, "", argoApplication("unread", s.reading("unread")))
	s.has("1", "unread")
	restore := s.emptyRoles("helm-values", func(name string) bool { return name != "terraform" && name != "helmbridge-server" })
	second := tagged("unread", "2", untilSynced)
	testenv.Contains(s.t, s.applyFails(second), "argocd/unread: failed", "permission denied")
	s.await("unread", "has its error cached", func() bool {
		s.apps.Merge("unread", "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}")
		return strings.Contains(fmt.Sprint(testenv.Field(s.apps.Get("unread"), "status.conditions")), "(cached)")
	})
	restore()
	s.has("2", "unread")
	s.quietly(s.terraform.Apply(second))
}

// hooks changes a value that only a hook uses, so that nothing which Argo CD compares differs.
func (s *argoScenario) hooks() {
	s.asAdministrator()
	config := func(host string) string {
		return publishedValues("migrated", fmt.Sprintf(`tag = "1", hooks = ["pre-upgrade"], onlyForHooks = %q`, host), untilHealthy) +
			s.ownApplication("migrated-own", "migrated", untilHealthy)
	}
	s.terraform.Apply(config("first"))
	apps := append(s.onBothRoutes("migrated"), "migrated-own", "migrated-staging", "migrated-prod")
	s.Submit(s.t, "", stagedSet("migrated", "migrated", "migrated", s.reading("{{object}}"), rollingSync))
	s.has("1", apps...)
	before := map[string]int64{}
	for _, app := range apps {
		before[app] = s.syncs(app)
	}
	testenv.Contains(s.t, s.terraform.Apply(config("second")), "argocd/migrated-git and 3 more: deployed", "argocd/migrated-own: deployed", "only its hooks ran")
	s.delivered()
	for _, app := range apps {
		host := s.live(app + "-pre-upgrade").Data["host"]
		history := fmt.Sprint(testenv.Field(s.apps.Get(app), "status.history"))
		once := s.syncs(app)-before[app] == 1
		// By itself, a RollingSync may sync a new Application twice, and the second time can come this late.
		if app == "migrated-staging" || app == "migrated-prod" {
			once = once || strings.Count(history, "username:helmbridge") == 1
		}
		if host != "second" || !once {
			s.t.Errorf("the hook of %s ran with %q, and its syncs are %s", app, host, history)
		}
	}
	s.terraform.Converged()

	// The preview shows that a hook uses the value, so no key is misspelt.
	s.configure(`preview = "warn"`)
	lacksAll(s.t, s.terraform.Apply(config("third")), "only its hooks ran")
}

// unseenHooks has Applications whose status shows no hook: after their recreation over the workloads, and after a sync of one object.
func (s *argoScenario) unseenHooks() {
	s.asAdministrator()
	values := func(host string) string {
		return publishedValues("unseen", fmt.Sprintf(`tag = "1", hooks = ["pre-upgrade"], onlyForHooks = %q`, host), untilHealthy)
	}
	own := s.ownApplication("unseen-own", "unseen", untilHealthy)
	s.terraform.Apply(values("first") + own)
	apps := append(s.onBothRoutes("unseen"), "unseen-own")
	s.has("1", apps...)
	deleteHooks := func() {
		for _, app := range apps {
			testenv.Check(s.t, s.Client.CoreV1().ConfigMaps("default").Delete(s.t.Context(), app+"-pre-upgrade", metav1.DeleteOptions{}))
		}
	}
	runsHooks := func(host string) {
		s.t.Helper()
		testenv.Contains(s.t, s.terraform.Apply(values(host)+own), "only its hooks ran")
		for _, app := range apps {
			if got := s.live(app + "-pre-upgrade").Data["host"]; got != host {
				s.t.Errorf("the hook of %s has %q, and not %q", app, got, host)
			}
		}
	}

	s.terraform.Apply(values("first"))
	s.removeApplications()
	deleteHooks()
	s.onBothRoutes("unseen")
	s.terraform.Apply(values("first") + own)
	s.has("1", apps...)
	runsHooks("second")

	for _, app := range apps {
		s.syncByHand(app, fmt.Sprintf("{resources: [{kind: ConfigMap, name: %s}]}", app))
	}
	s.has("1", apps...)
	deleteHooks()
	runsHooks("third")
}

// ownApplication is a helmbridge_application that follows the ref of a ConfigMap.
func (s *argoScenario) ownApplication(name, configMap, more string) string {
	return fmt.Sprintf(`resource "helmbridge_application" "app" {
		name = %q
		destination = { namespace = "default" }
		repository = %q
		chart = "podinfo"
		version = "6.7.1"
		values_sources = [helmbridge_config_map.%s.ref]
		spec = { syncPolicy = { automated = {} } }
		%s
	}`, name, s.classic, configMap, more)
}

func (s *argoScenario) manyObjects() {
	const count = 50
	config := func(tag string) string {
		return fmt.Sprintf(`resource "helmbridge_config_map" "many" {
			count = %d
			name = "many-${count.index}"
			argocd_projects = ["default"]
			values = { "key${count.index}" = %q, hooks = [] }
		}`, count, tag)
	}
	holds := func(tag string) {
		s.await("many", "has "+tag, func() bool {
			return strings.Count(s.live("many").Data["values"], tag) == count && s.is("many", "Synced")
		})
	}
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint("many-", i))
	}
	s.terraform.Apply(config("first"))
	s.Submit(s.t, "", argoApplication("many", s.reading(names...)))
	holds("first")
	s.quietly(s.terraform.Apply(config("second")))
	holds("second")
	s.terraform.Converged()
	// Terraform writes ten at a time. A busy machine can stretch one pause beyond the server's, so the benchmark has the exact count.
	if syncs := s.syncs("many") - 1; syncs > 2 {
		s.t.Errorf("%d objects in one apply gave %d syncs", count, syncs)
	}
}

func (s *argoScenario) held() {
	s.configure("refresh = false")
	config := func(tag string) string {
		return tagged("held", tag) + `resource "helmbridge_refresh" "all" {
			values_sources = [helmbridge_config_map.held.ref]
			wait_for = "synced"
		}`
	}
	s.terraform.Apply(config("1"))
	apps := s.onBothRoutes("held")
	s.has("1", apps...)
	s.terraform.Write("main.tf", config("2"))
	s.terraform.OK("apply", "-auto-approve", "-target", "helmbridge_config_map.held")
	s.has("2", "held-git")
	s.restartServer()
	s.delivered()
	s.hasNow("1", "held-sidecar")
	output, _ := s.helmbridge("status", "configmap/held")
	testenv.Contains(s.t, output, "sidecar unconfirmed", "git deployed", "the change is held back")
	s.quietly(s.terraform.Apply(config("2")))
	s.hasNow("2", apps...)
	s.terraform.Converged()

	// A hold is for Terraform's own write, and not for the next writer's.
	s.terraform.Write("main.tf", config("3"))
	s.terraform.OK("apply", "-auto-approve", "-target", "helmbridge_config_map.held")
	s.edit("held", "{tag: edited, hooks: []}")
	s.hasHad("1 2 edited", "held-sidecar")
}

// follower is written by Terraform after each change, so the server leaves Terraform's changes to that write.
func (s *argoScenario) follower() {
	s.asAdministrator()
	config := func(values, wait string) string {
		return publishedValues("owned", values+", hooks = []", untilHealthy) + s.ownApplication("owned", "owned", wait)
	}
	s.terraform.Apply(config(`tag = "1"`, untilHealthy))
	s.hasNow("1", "owned")
	s.warnsOnce(s.terraform.Apply(config(`tag = "2", pin = "x"`, "")), "Application argocd/owned: failed", "does not render")
	s.quietly(s.terraform.Apply(config(`tag = "3", deployments = [{ name = "web" }]`, untilSynced)))
	s.hasNow("3", "owned")
	s.finishDeployment("owned-web", false)
	testenv.Contains(s.t, s.applyFails(config(`tag = "4", deployments = [{ name = "web" }]`, untilHealthy)),
		"Error: Application argocd/owned: failed", "Deployment default/owned-web")
	s.edit("owned", "{tag: edited, hooks: [], deployments: [{name: web}]}")
	s.hasHad("1 3 4 edited", "owned")

	// The object is judged before the Application gets its new key, which must not stop the apply.
	s.terraform.Apply(publishedValues("owned", `tag = "5", hooks = []`, untilHealthy, `key = "new.yaml"`) + s.ownApplication("owned", "owned", untilRendered))
	s.await("owned", "has 5", func() bool { return s.live("owned").Data["tag"] == "5" })
}

// generatePaths names paths that do not cover the values, so Argo CD moves its old render to each new commit.
func (s *argoScenario) generatePaths() {
	s.terraform.Apply(publishedValues("paths", `tag = "1"`))
	s.Submit(s.t, "", strings.NewReplacer(
		s.classicChart(), fmt.Sprintf("repoURL: %q, path: charts/app", s.git),
		"namespace: argocd}", "namespace: argocd, annotations: {argocd.argoproj.io/manifest-generate-paths: .}}",
	).Replace(argoApplication("paths", s.readingByGit("paths"))))
	s.deployed("paths", "1")
	s.quietly(s.terraform.Apply(publishedValues("paths", `tag = "2"`, untilSynced)))
	s.hasNow("2", "paths")
	s.edit("paths", "tag: edited")
	s.deployed("paths", "edited")
}

// namespaces has a namesake in Argo CD's own namespace, whose render must stay.
func (s *argoScenario) namespaces() {
	s.asAdministrator()
	s.configure(`application_namespaces = ["team-*"]`)
	s.terraform.Apply(tagged("teams", "1"))
	s.Submit(s.t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}")
	s.Submit(s.t, "team-a", argoApplication("tenant", s.reading("teams")))
	s.Submit(s.t, "", argoApplication("tenant", argoSpec("default", "source: "+pluginSource(s.classicChart(), "- inline: {}", ""), syncManual)))
	s.await("tenant", "is compared", func() bool { return s.is("tenant", "OutOfSync") })
	s.apps = s.Applications(s.t, "team-a")
	s.has("1", "tenant")
	s.quietly(s.terraform.Apply(tagged("teams", "2", untilSynced)))
	s.hasNow("2", "tenant")
	if len(s.renders("tenant")) != 1 {
		s.t.Error("the namesake lost its render")
	}

	// A consumer within the provider's scope must not hide the one beyond it.
	s.Submit(s.t, "", argoApplication("resident", s.reading("teams")))
	third := tagged("teams", "3")
	s.terraform.Write("main.tf", third)
	s.configure(`preview = "enforce"`)
	testenv.Contains(s.t, s.terraform.Fails("plan"), "cannot be previewed", "consumers in team-a")
	s.configure("")
	s.warnsOnce(s.terraform.Apply(third), "The Applications cannot be read", "consumers in team-a")
	s.configure(`application_namespaces = ["team-a"]`)
	s.quietly(s.terraform.Apply(third))
	s.has("3", "tenant")
	testenv.Check(s.t, s.apps.API.Delete(s.t.Context(), "tenant", metav1.DeleteOptions{}))
}

func (s *argoScenario) firstApply() {
	s.Submit(s.t, "", argoApplication("pair-sidecar", s.reading("first", "second"))+argoApplication("pair-git", s.readingByGit("first", "second")))
	s.reports("pair-sidecar", "does not exist")
	s.reports("pair-git", "failed to get git client")
	s.quietly(s.terraform.Apply(publishedValues("first", "hooks = []") +
		publishedValues("second", `tag = "1"`, untilSynced, "depends_on = [helmbridge_config_map.first]")))
	s.terraform.Converged()
	s.hasNow("1", "pair-sidecar", "pair-git")
}

// noKind has a document that Argo CD would print whole, since it cannot parse it.
func (s *argoScenario) noKind() {
	repository := gitRepository(s.t, map[string]string{
		"charts/app/templates/lost.yaml": "{{ with .Values.lost }}stringData: {password: {{ . }}}{{ end }}",
	})
	secret := func(values string) string {
		return fmt.Sprintf(`resource "helmbridge_secret" "lost" {
			name = "lost"
			argocd_projects = ["default"]
			values_wo = { tag = "1", hooks = [], %s }
		}`, values)
	}
	s.terraform.Apply(secret(""))
	source := pluginSource(fmt.Sprintf("repoURL: %q, path: charts/app", repository), "- secret: {name: lost}", "")
	s.Submit(s.t, "", argoApplication("no-kind", argoSpec("default", "source: "+source, syncAuto)))
	s.has("1", "no-kind")
	output := s.terraform.Apply(secret(`lost = "CANARY-lost"`))
	s.warnsOnce(output, "argocd/no-kind: failed", "it has no kind")
	shown := output + fmt.Sprint(s.apps.Get("no-kind"))
	for _, component := range []string{testenv.ArgoCDSidecar, testenv.ArgoCDRepoServer, testenv.ArgoCDController} {
		shown += string(testenv.Must(os.ReadFile(s.LogFile(component)))(s.t))
	}
	if strings.Contains(shown, "CANARY-lost") {
		s.t.Error("the secret shows in the output, the Application or a log")
	}
}

// example deploys examples/argocd-values with the public chart that it names.
func (s *argoScenario) example() {
	if os.Getenv(realcharts.Env) == "" {
		s.t.Skip("set " + realcharts.Env + " to the folders of the public charts")
	}
	all := testenv.Must(realcharts.Find())(s.t)
	i := slices.IndexFunc(all, func(dir string) bool { return filepath.Base(dir) == "prometheus-pushgateway" })
	if i < 0 {
		s.t.Fatalf("%s has no chart prometheus-pushgateway", realcharts.Env)
	}
	charts := testenv.Must(chartserver.NewRepository(chartserver.Options{}, all[i]))(s.t)
	defer charts.Close()
	gitops := gitRepository(s.t, map[string]string{"prod/pushgateway.yaml": shippedExample(s.t, "argocd-values/prod/pushgateway.yaml")})
	s.terraform.Write("versions.tf", "")
	main := shippedExample(s.t, "argocd-values/main.tf")
	s.warnsOnce(s.terraform.Apply(main), "No Application consumes the change")
	s.Submit(s.t, "", strings.NewReplacer(
		"https://prometheus-community.github.io/helm-charts", charts.URL,
		"https://git.example/gitops.git", gitops,
		"http://helmbridge.argocd.svc", s.server.URL,
	).Replace(shippedExample(s.t, "argocd-values/application.yaml")))

	// The name and the replicas come from Git, and the argument from the ConfigMap.
	runsWith := func(host string) bool {
		d := s.deployment("pushgateway")
		return d != nil && *d.Spec.Replicas == 2 && slices.Contains(d.Spec.Template.Spec.Containers[0].Args, "--web.external-url=https://"+host)
	}
	s.await("pushgateway", "is deployed", func() bool { return runsWith("push.example") })

	s.terraform.Write("terraform.tfvars", `hostname = "applied.example"`)
	s.quietly(s.terraform.Apply(main))
	if !runsWith("applied.example") {
		s.t.Errorf("the apply ended before the workload changed: %v", s.deployment("pushgateway").Spec.Template.Spec.Containers)
	}
	s.terraform.Converged()

	s.edit("pushgateway-prod", "extraArgs: [--web.external-url=https://edited.example]")
	s.await("pushgateway", "has the edit", func() bool { return runsWith("edited.example") })
}
