//go:build argocd

package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

type namedScenario struct {
	name string
	run  func(*argoScenario)
}

func (a *argoCD) run(t *testing.T, scenarios []namedScenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			scenario := &argoScenario{a, t, testenv.NewProject(t), a.Applications(t, "argocd")}
			scenario.terraform.Env = append(scenario.terraform.Env, "KUBE_CONFIG_PATH="+a.restricted)
			defer scenario.removeApplications()
			defer scenario.explainFailure()
			s.run(scenario)
		})
	}
}

type argoScenario struct {
	*argoCD
	t         *testing.T
	terraform *testenv.Project
	apps      testenv.Applications
}

const (
	syncAuto   = "{automated: {prune: true}}"
	syncHeal   = "{automated: {prune: true, selfHeal: true}}"
	syncManual = "{}"
	// prunesInBackground needs no garbage collector.
	prunesInBackground = "{automated: {prune: true}, syncOptions: [PrunePropagationPolicy=background]}"
)

func (s *argoScenario) classicChart() string {
	return fmt.Sprintf("repoURL: %q, chart: podinfo, targetRevision: 6.7.1", s.classic)
}

func pluginSource(chart, sources, more string) string {
	return fmt.Sprintf("{%s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}], %s}}", chart, sources, more)
}

func argoSpec(project, source, policy string) string {
	const destination = "{server: 'https://kubernetes.default.svc', namespace: default}"
	return fmt.Sprintf("{project: %s, destination: %s, %s, syncPolicy: %s}", project, destination, source, policy)
}

func argoApplication(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s, namespace: argocd}\nspec: %s\n", name, spec)
}

func argoApplicationSet(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: %[1]s, namespace: argocd}\n"+
		"spec: {generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: %[1]s}, spec: %[2]s}}\n", name, spec)
}

func publishedTag(name, tag string, projects ...string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" \"tag\" {\n name = %q\n argocd_projects = [\"%s\"]\n values = { tag = %q }\n}\n",
		name, strings.Join(append(projects, "default"), `", "`), tag)
}

// live returns a deployed ConfigMap, or an empty one.
func (s *argoScenario) live(name string) *corev1.ConfigMap {
	live, err := s.Client.CoreV1().ConfigMaps("default").Get(s.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{}
	}
	testenv.Check(s.t, err)
	return live
}

func (s *argoScenario) await(app, what string, done func() bool) {
	s.t.Helper()
	reached := false
	defer func() {
		if !reached {
			s.t.Logf("%s has deployed %q, and is now %v", app, s.workloads.of(app), s.apps.Get(app).Object)
		}
	}()
	testenv.Eventually(s.t, app+" "+what, done)
	reached = true
}

func (s *argoScenario) is(name, status string) bool {
	app := s.apps.Get(name)
	return testenv.Field(app, "operation") == nil && testenv.Field(app, "status.sync.status") == status
}

// deployed waits for a whole sync of tag, in which the hook came before the workload.
func (s *argoScenario) deployed(name, tag string) {
	s.t.Helper()
	s.await(name, "has deployed "+tag, func() bool {
		return s.live(name).Data["tag"] == tag && s.live(name + "-pre-upgrade").Data["tag"] == tag && s.is(name, "Synced")
	})
	// A change that fixes an error can be synced twice, so the order is that in which each first got the tag.
	testenv.Eventually(s.t, "the watch has caught up", func() bool {
		return s.workloads.gotAt(name, tag) >= 0 && s.workloads.gotAt(name+"-pre-upgrade", tag) >= 0
	})
	if s.workloads.gotAt(name+"-pre-upgrade", tag) > s.workloads.gotAt(name, tag) {
		s.t.Errorf("%s got %s before its pre-upgrade hook ran", name, tag)
	}
}

func (s *argoScenario) reports(name, message string) {
	s.t.Helper()
	var conditions string
	s.await(name, "reports "+message, func() bool {
		conditions = fmt.Sprint(testenv.Field(s.apps.Get(name), "status.conditions"))
		return strings.Contains(conditions, message)
	})
	if strings.Contains(conditions, "CANARY") {
		s.t.Errorf("a secret shows in %s", conditions)
	}
}

func (s *argoScenario) quietly(output string) {
	s.t.Helper()
	if strings.Contains(output, "Warning") {
		s.t.Errorf("the apply was not silent:\n%s", output)
	}
}

// publishedValues is a ConfigMap of that name, for the project default, with more arguments.
func publishedValues(name, values string, more ...string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" %[1]q {\n name = %[1]q\n argocd_projects = [\"default\"]\n values = { %[2]s }\n %[3]s\n}\n",
		name, values, strings.Join(more, "\n"))
}

// reading is the spec of an automated Application that reads these ConfigMaps.
func (s *argoScenario) reading(names ...string) string {
	var sources string
	for _, name := range names {
		sources += fmt.Sprintf("- configMap: {name: '%s'}\n", name)
	}
	return argoSpec("default", "source: "+pluginSource(s.classicChart(), sources, ""), prunesInBackground)
}

// has waits until the workload has the tag, and the Application is Synced.
func (s *argoScenario) has(tag string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.await(name, "has "+tag, func() bool { return s.live(name).Data["tag"] == tag && s.is(name, "Synced") })
	}
}

func (s *argoScenario) applyFails(main string) string {
	s.t.Helper()
	s.terraform.Write("main.tf", main)
	return s.terraform.Fails("apply", "-auto-approve")
}

// warnsOnce checks that the apply itself, after its plan, gave one warning, with these phrases and without Argo CD's wrappers.
func (s *argoScenario) warnsOnce(output string, phrases ...string) {
	s.t.Helper()
	output = afterPlan(output)
	testenv.Contains(s.t, output, phrases...)
	if strings.Count(output, "Warning: ") != 1 || strings.Contains(testenv.Unwrap(output), "rpc error") {
		s.t.Errorf("want one plain warning in:\n%s", output)
	}
}

var firstWrite = regexp.MustCompile(`: (Creating|Modifying|Destroying)\.\.\.`)

func afterPlan(output string) string {
	if at := firstWrite.FindStringIndex(output); at != nil {
		return output[at[0]:]
	}
	return output
}

// asAdministrator is for the resources that write into Argo CD's namespace.
func (s *argoScenario) asAdministrator() {
	s.terraform.Env = append(s.terraform.Env, "KUBE_CONFIG_PATH="+s.Kubeconfig)
}

func (s *argoScenario) configure(argocdArguments string) {
	s.terraform.Write("provider.tf", "provider \"helmbridge\" { argocd = { "+argocdArguments+" } }")
}

// explainFailure logs what no log of Argo CD keeps: each Application's status, and the values that it has deployed.
func (s *argoScenario) explainFailure() {
	if !s.t.Failed() {
		return
	}
	for _, app := range testenv.Must(s.apps.API.List(s.t.Context(), metav1.ListOptions{}))(s.t).Items {
		s.t.Logf("%s has deployed %q, and has the status %v", app.GetName(), s.workloads.of(app.GetName()), app.Object["status"])
	}
}

// removeApplications spares the later scenarios the work that those of this one would cause.
func (s *argoScenario) removeApplications() {
	for _, resource := range []string{"applicationsets", "applications"} {
		all := s.Dynamic.Resource(testenv.ArgoCDResource(resource)).Namespace("argocd")
		testenv.Check(s.t, all.DeleteCollection(s.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

// readingByGit is the spec of an automated Application that reads these ConfigMaps from the server.
func (s *argoScenario) readingByGit(names ...string) string {
	var files, refs []string
	for i, name := range names {
		files = append(files, fmt.Sprintf("$infra%d/values.yaml", i))
		refs = append(refs, fmt.Sprintf("{repoURL: %q, ref: infra%d}", s.server.Repository("default", name), i))
	}
	sources := fmt.Sprintf("sources: [{%s, helm: {valueFiles: [%s]}}, %s]", s.classicChart(), strings.Join(files, ", "), strings.Join(refs, ", "))
	return argoSpec("default", sources, prunesInBackground)
}

// onBothRoutes creates NAME-git and NAME-sidecar, which read the ConfigMap NAME. edits are pairs of old and new text in their manifests.
func (s *argoScenario) onBothRoutes(name string, edits ...string) []string {
	s.t.Helper()
	manifests := argoApplication(name+"-git", s.readingByGit(name)) + argoApplication(name+"-sidecar", s.reading(name))
	s.Submit(s.t, "", strings.NewReplacer(edits...).Replace(manifests))
	return []string{name + "-git", name + "-sidecar"}
}

// tagged is a ConfigMap whose values have a tag and no hooks.
func tagged(name, tag string, more ...string) string {
	return publishedValues(name, fmt.Sprintf("tag = %q, hooks = []", tag), more...)
}

const (
	untilRendered = `wait_for = "rendered"`
	untilSynced   = `wait_for = "synced"`
	untilHealthy  = `wait_for = "healthy"`
)

// edit writes a granted ConfigMap behind Terraform's back, as kubectl does.
func (s *argoScenario) edit(name, values string) {
	s.t.Helper()
	putConfigMap(s.t, s.Cluster, "helm-values", name, values, "default")
}

// syncByHand keeps touching the Application until the sync begins, since Argo CD can overlook a patch that closely follows its own.
func (s *argoScenario) syncByHand(name, sync string) {
	s.t.Helper()
	s.apps.Merge(name, "operation: {sync: "+sync+"}")
	s.await(name, "begins its sync", func() bool {
		s.apps.Merge(name, fmt.Sprintf("status: {observedAt: %q}", time.Now().UTC().Format(time.RFC3339)))
		app := s.apps.Get(name)
		return testenv.Field(app, "operation") == nil || testenv.Field(app, "status.operationState.phase") == "Running"
	})
}

func (s *argoScenario) syncs(app string) int64 {
	history, _ := testenv.Field(s.apps.Get(app), "status.history").([]any)
	if len(history) == 0 {
		return 0
	}
	last, _ := history[len(history)-1].(map[string]any)
	id, _ := last["id"].(int64)
	return id + 1
}

func (s *argoScenario) record() *protocol.Record {
	return testenv.Must(protocol.ReadRecord(s.t.Context(), kubeClient(s.Cluster), "helm-values"))(s.t)
}

// seen waits until the server has seen all that was written so far.
func (s *argoScenario) seen() {
	s.t.Helper()
	s.edit("sentinel", testenv.RandomName()+": 1")
	id := kube.ID{Kind: kube.ConfigMap, Namespace: "helm-values", Name: "sentinel"}
	sentinel := testenv.Must(kubeClient(s.Cluster).Get(s.t.Context(), id))(s.t)
	testenv.Eventually(s.t, "the server has seen all", func() bool { return s.record().HasSeen(id, sentinel) })
}

// delivered is seen, and then waits until no Application does.
func (s *argoScenario) delivered() {
	s.t.Helper()
	s.seen()
	testenv.Eventually(s.t, "all is delivered", func() bool { return len(s.record().Waiting) == 0 })
}

// renders returns the keys of an Application's renders in Redis.
func (s *argoScenario) renders(app string) []string {
	client := s.redisClient()
	defer client.Close()
	return testenv.Must(client.Keys(s.t.Context(), "mfst|*|"+app+"|*").Result())(s.t)
}

// helmbridge runs the command line on the scenario's cluster, and returns its standard output.
func (s *argoScenario) helmbridge(args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), testenv.SharedInstallation(s.t).Binary, args...)
	command.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HELMBRIDGE_CACHE_DIR="}
	var messages strings.Builder
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("helmbridge %s: %w\n%s%s", args[0], err, output, &messages)
	}
	return string(output), err
}
