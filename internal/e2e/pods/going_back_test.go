//go:build pods

package pods

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

const atomic = "atomic = true"

// beginUnderARoot has an app-of-apps own the Application of one Deployment, and undo any edit of it.
func (s *scenario) beginUnderARoot(values string, arguments ...string) {
	s.apply(values)
	s.Submit(s.t, "", fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd, labels: {scenario: %s}},
  spec: {project: default, destination: {server: "https://kubernetes.default.svc", namespace: argocd}, syncPolicy: {automated: {selfHeal: true}},
    source: {repoURL: %q, path: manifests, helm: {valuesObject: {manifests: [%s]}}}}}`,
		s.app("root"), s.name, chartsURL, s.application("deployment", s.gitSources("deployment"))))
	s.awaitHealth("Healthy", "root", "deployment")
	s.apply(values, arguments...)
}

// published reports whether the ConfigMap has the values of that round.
func (s *scenario) published(round string) bool {
	live := testenv.Must(s.Client.CoreV1().ConfigMaps("helm-values").Get(s.t.Context(), s.name, metav1.GetOptions{}))(s.t)
	return testenv.Manifests(s.t, live.Data["values.yaml"])[0].Object["round"] == round
}

// interrupt runs a command until a condition holds, and then sends it what Ctrl-C would. The command must not succeed.
func (s *scenario) interrupt(cmd *exec.Cmd, what string, when func() bool) {
	s.t.Helper()
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	testenv.Check(s.t, cmd.Start())
	s.eventually(what, when)
	testenv.Check(s.t, cmd.Process.Signal(os.Interrupt))
	if cmd.Wait() == nil {
		s.t.Fatalf("it succeeded although it was interrupted:\n%s", &output)
	}
}

// plansRound checks that the next plan would write that round.
func (s *scenario) plansRound(round string) {
	s.t.Helper()
	testenv.Contains(s.t, s.terraform.OK("plan"), fmt.Sprintf("-> %q", round), "0 to add, 1 to change, 0 to destroy")
}

func (s *scenario) historySays(cause string) {
	s.t.Helper()
	s.eventually("the history says "+cause, func() bool {
		history, _ := s.helmbridge("history", s.object())
		return strings.Contains(history, cause)
	})
}

func (s *scenario) atomic() {
	s.beginUnderARoot(`round = "first"`, untilHealthy, atomic)
	s.configure(`round = "bad", `+crashing, untilHealthy, atomic)
	output := s.terraform.Fails("apply", "-auto-approve")
	s.says(output, "has restarted", "is rolled back", "have reached wait_for")
	s.runsNow("first", "deployment")
	s.bothSay(output, verdict.Deployed, "deployment")
	s.historySays("atomic")
	s.plansRound("bad")
	s.configure(`round = "first"`, untilHealthy, atomic)
	s.terraform.Converged()
}

// slowToDeploy has a hook that leaves the time to interrupt a wait.
const slowToDeploy = `round = "first", hook = "sleep 15"`

func (s *scenario) interruptedAtomic() {
	s.beginUnderARoot(slowToDeploy, untilHealthy, atomic)
	s.configure(`round = "bad", hook = "exit 3"`, untilHealthy, atomic)
	var wasWritten bool
	s.interrupt(s.terraform.Command(s.t.Context(), "apply", "-auto-approve"), "the earlier values are written back", func() bool {
		wasWritten = wasWritten || s.published("bad")
		return wasWritten && s.published("first")
	})
	s.plansRound("bad")
	s.bothSay(s.apply(slowToDeploy, untilHealthy, atomic), verdict.Deployed, "deployment")
	s.terraform.Converged()

	// An update that has not failed stays, and the plan knows of it.
	s.configure(`round = "second", hook = "sleep 15"`, untilHealthy, atomic)
	s.interrupt(s.terraform.Command(s.t.Context(), "apply", "-auto-approve"), "the update is written", func() bool { return s.published("second") })
	s.configure(slowToDeploy, untilHealthy, atomic)
	s.plansRound("first")
}

func (s *scenario) rollback() {
	s.beginUnderARoot(slowToDeploy)
	for _, interrupted := range []bool{false, true} {
		s.apply(`round = "bad", ` + crashing)
		s.eventually("the new pod crashes", func() bool { return s.restarts("deployment", "bad") > 0 })
		args := []string{"rollback", s.object()}
		if interrupted {
			s.interrupt(s.command(args...), "the earlier values are written back", func() bool { return s.published("first") })
			args = []string{"status", s.object(), "--wait"}
		}
		if output, code := s.helmbridge(args...); code != 0 {
			s.t.Fatalf("%s exits with %d:\n%s", args[0], code, output)
		}
		s.runsNow("first", "deployment")
		s.historySays("rollback to revision")
		s.plansRound("bad")
		s.eventually("the bad pod is gone", func() bool { return s.pod("deployment", "bad").Name == "" })
	}
}
