//go:build pods

package pods

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// scenario is one published ConfigMap, and the Applications that deploy the chart testdata/repository/workload with it.
type scenario struct {
	*platform
	t *testing.T
	// name is that of the ConfigMap and of the workloads' namespace, and begins that of each Application.
	name      string
	apps      testenv.Applications
	terraform *testenv.Project
	// kubeconfig is for Terraform and the command line, and argocd is the content of the provider's argument.
	kubeconfig, argocd string
}

func (p *platform) newScenario(t *testing.T) *scenario {
	s := &scenario{platform: p, t: t, name: p.Namespace(t), terraform: testenv.NewProject(t), kubeconfig: p.Kubeconfig}
	s.apps = p.Applications(t, "argocd")
	t.Cleanup(func() {
		ctx := context.Background()
		_ = s.apps.API.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "scenario=" + s.name})
		_ = p.Client.CoreV1().ConfigMaps("helm-values").Delete(ctx, s.name, metav1.DeleteOptions{})
	})
	return s
}

// sideBySide runs a scenario beside the other subtests of t.
func (p *platform) sideBySide(t *testing.T, name string, run func(*scenario)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		run(p.newScenario(t))
	})
}

const untilHealthy = `wait_for = "healthy"`

func (s *scenario) providerBlock() string {
	return fmt.Sprintf("provider \"helmbridge\" {\n kubernetes = { config_path = %q }\n argocd = { %s }\n}\n", s.kubeconfig, s.argocd)
}

// configure writes the ConfigMap's resource, with the content of its values in HCL, and further arguments.
func (s *scenario) configure(values string, arguments ...string) {
	s.terraform.Write("main.tf", s.providerBlock()+fmt.Sprintf(`
resource "helmbridge_config_map" "infra" {
  name            = %q
  argocd_projects = ["default"]
  values          = { shellImage = %q, %s }
  %s
}`, s.name, s.shellImage, values, strings.Join(arguments, "\n")))
}

// apply must succeed.
func (s *scenario) apply(values string, arguments ...string) string {
	s.t.Helper()
	s.configure(values, arguments...)
	return s.terraform.OK("apply", "-auto-approve")
}

// applyFails must report an error.
func (s *scenario) applyFails(values string, arguments ...string) string {
	s.t.Helper()
	s.configure(values, arguments...)
	return s.terraform.Fails("apply", "-auto-approve")
}

// helmbridge runs the command line, and returns all that it printed and its exit code.
func (s *scenario) helmbridge(args ...string) (output string, code int) {
	s.t.Helper()
	cmd := s.command(args...)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

func (s *scenario) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), testenv.SharedInstallation(s.t).Binary, args...)
	cmd.Env = []string{"KUBECONFIG=" + s.kubeconfig, "HOME=" + s.terraform.Home}
	return cmd
}

// object names the ConfigMap for the command line.
func (s *scenario) object() string { return "configmap/" + s.name }

// app is the name of the Application that deploys a workload of that name.
func (s *scenario) app(workload string) string { return s.name + "-" + workload }

// gitSources and sidecarSources deploy a workload by either route. Its name in lower case is also its kind, or else it is a Deployment.
func (s *scenario) gitSources(workload string) string {
	return fmt.Sprintf(`sources: [
    {repoURL: %q, path: workload, helm: {releaseName: %s, valueFiles: [$infra/values.yaml]}},
    {repoURL: "http://helmbridge.argocd.svc/default/%s.git", ref: infra}]`, chartsURL, workload, s.name)
}

func (s *scenario) sidecarSources(workload string) string {
	return fmt.Sprintf(`source: {repoURL: %q, path: workload, plugin: {name: helmbridge, parameters: [
    {name: releaseName, string: %s}, {name: valuesSources, string: "[{configMap: {name: %s}}]"}]}}`, chartsURL, workload, s.name)
}

// application is a manifest in flow style.
func (s *scenario) application(workload, sources string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %[1]s, namespace: argocd, labels: {scenario: %[2]s}},
  spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: %[2]s}, syncPolicy: {automated: {prune: true}}, %[3]s}}`,
		s.app(workload), s.name, sources)
}

// addApplications uses the sidecar for the workload named sidecar, and Git for all others.
func (s *scenario) addApplications(workloads ...string) {
	s.t.Helper()
	for _, workload := range workloads {
		sources := s.gitSources(workload)
		if workload == "sidecar" {
			sources = s.sidecarSources(workload)
		}
		s.Submit(s.t, "", "---\n"+s.application(workload, sources))
	}
}

// begin publishes the round "first", and returns when the workloads run it.
func (s *scenario) begin(workloads ...string) {
	s.t.Helper()
	s.apply(`round = "first"`)
	s.addApplications(workloads...)
	s.awaitHealth("Healthy", workloads...)
}

// awaitHealth waits until Argo CD has synced the workloads, and reports that health.
func (s *scenario) awaitHealth(health string, workloads ...string) {
	s.t.Helper()
	for _, workload := range workloads {
		s.eventually(workload+" is Synced and "+health, func() bool {
			app := s.apps.Get(s.app(workload))
			synced := testenv.Field(app, "status.sync.status") == "Synced" && testenv.Field(app, "status.operationState.phase") == "Succeeded"
			return synced && testenv.Field(app, "status.health.status") == health
		})
	}
}

// eventually asks seldom, since many scenarios share the API server.
func (s *scenario) eventually(what string, done func() bool) {
	s.t.Helper()
	if wait.PollUntilContextTimeout(s.t.Context(), time.Second, 5*time.Minute, true, func(context.Context) (bool, error) { return done(), nil }) != nil {
		s.t.Fatalf("timed out waiting until %s", what)
	}
}

// runsNow checks, without waiting, that each workload has a ready pod of that round and none of another.
func (s *scenario) runsNow(round string, workloads ...string) {
	s.t.Helper()
	for _, workload := range workloads {
		ready := map[string]int{}
		for _, pod := range testenv.Must(s.Client.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=" + workload}))(s.t).Items {
			if containers := pod.Status.ContainerStatuses; pod.DeletionTimestamp == nil && len(containers) > 0 && containers[0].Ready {
				ready[pod.Annotations["round"]]++
			}
		}
		if len(ready) != 1 || ready[round] == 0 {
			s.t.Errorf("the ready pods of %s are of the rounds %v, want %q alone", workload, ready, round)
		}
	}
}
