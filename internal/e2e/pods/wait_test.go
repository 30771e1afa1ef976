//go:build pods

package pods

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

func TestWait(t *testing.T) {
	p := sharedPlatform(t)
	p.installServer(t)
	p.installForeignKinds(t)
	for name, run := range map[string]func(*scenario){
		"crash":              (*scenario).crash,
		"missing image":      func(s *scenario) { s.cannotStart("missingImage = true", "ErrImageNeverPull") },
		"missing key":        func(s *scenario) { s.cannotStart(`secretKey = "absent"`, "CreateContainerConfigError") },
		"failed Job":         (*scenario).failedJob,
		"failed hook":        (*scenario).failedHook,
		"slow rollout":       (*scenario).slowRollout,
		"slow hook":          (*scenario).slowHook,
		"time-out":           (*scenario).timeOut,
		"one restart":        (*scenario).oneRestart,
		"first deployment":   (*scenario).firstDeployment,
		"stale status":       (*scenario).staleStatus,
		"canary":             (*scenario).canary,
		"no permissions":     (*scenario).noPermissions,
		"another cluster":    (*scenario).anotherCluster,
		"atomic":             (*scenario).atomic,
		"interrupted atomic": (*scenario).interruptedAtomic,
		"rollback":           (*scenario).rollback,
	} {
		p.sideBySide(t, name, run)
	}
}

// longRunning are the workloads that are replaced pod by pod.
var longRunning = []string{"deployment", "statefulset", "daemonset"}

// crashing is a value, and writes a log. No message may show either.
const crashing = `probe = true, script = "echo CANARY-log; exit 7"`

// afterThePlan leaves out the part of an apply's output in which Terraform itself shows the values.
func afterThePlan(output string) string {
	if _, rest, found := strings.Cut(output, "\nPlan: "); found {
		return rest
	}
	return output
}

// says checks the output of an apply or of the command line.
func (s *scenario) says(output string, phrases ...string) {
	s.t.Helper()
	output = afterThePlan(output)
	testenv.Contains(s.t, output, phrases...)
	if strings.Contains(output, "CANARY") {
		s.t.Errorf("a value or a log is shown:\n%s", output)
	}
}

// states returns what status says of each workload, and all that it printed.
func (s *scenario) states() (map[string]verdict.State, string) {
	s.t.Helper()
	output, _ := s.command("status", s.object(), "-o", "json").Output()
	var overview verdict.Overview
	testenv.Check(s.t, json.Unmarshal(output, &overview))
	states := map[string]verdict.State{}
	for _, consumer := range overview.Objects[0].Consumers {
		states[strings.TrimPrefix(consumer.Application, "argocd/"+s.app(""))] = consumer.State
	}
	return states, string(output)
}

// bothSay checks that an apply has ended in a state for each workload, and that status gives the same.
func (s *scenario) bothSay(apply string, want verdict.State, workloads ...string) {
	s.t.Helper()
	states, status := s.states()
	s.says(status)
	for _, workload := range workloads {
		if want != verdict.Deployed {
			s.says(apply, fmt.Sprintf("Application argocd/%s: %s", s.app(workload), want))
		}
		if states[workload] != want {
			s.t.Errorf("status says that %s is %s, want %s:\n%s", workload, states[workload], want, status)
		}
	}
}

// pod returns a workload's pod of a round, or an empty one.
func (s *scenario) pod(workload, round string) corev1.Pod {
	for _, pod := range testenv.Must(s.Client.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=" + workload}))(s.t).Items {
		if pod.Annotations["round"] == round {
			return pod
		}
	}
	return corev1.Pod{}
}

func (s *scenario) restarts(workload, round string) int32 {
	if containers := s.pod(workload, round).Status.ContainerStatuses; len(containers) > 0 {
		return containers[0].RestartCount
	}
	return 0
}

// applyMeanwhile runs meanwhile during an apply, and returns the apply's result.
func (s *scenario) applyMeanwhile(meanwhile func(), values string, arguments ...string) (output string, err error) {
	s.configure(values, arguments...)
	done := make(chan struct{})
	go func() {
		defer close(done)
		output, err = s.terraform.Run(s.t.Context(), "apply", "-auto-approve")
	}()
	meanwhile()
	<-done
	return output, err
}

// crash goes on to the fix, which replaces the crash loop of old pods, except in a StatefulSet.
func (s *scenario) crash() {
	all := append(slices.Clone(longRunning), "sidecar")
	s.useTheManualsRoles(true)
	s.begin(all...)
	began := time.Now()
	output := s.applyFails(`round = "bad", `+crashing, untilHealthy)
	s.t.Logf("the crashes were reported after %s", time.Since(began).Round(time.Second))
	for _, workload := range all {
		s.says(output, "container main of pod "+s.pod(workload, "bad").Name+" has restarted", "Error, exit code 7")
	}
	s.bothSay(output, verdict.Failed, all...)
	if status, code := s.helmbridge("status", s.object()); code != 1 {
		s.t.Errorf("status exits with %d:\n%s", code, status)
	}

	output = s.applyFails(`round = "fixed"`, untilHealthy)
	s.says(output, "keeps the broken pod statefulset-0")
	s.bothSay(output, verdict.Blocked, "statefulset")
	s.bothSay(output, verdict.Deployed, "deployment", "daemonset", "sidecar")
	if strings.Count(output, "Error: ") != 1 {
		s.t.Errorf("not only the StatefulSet has failed:\n%s", output)
	}
	testenv.Check(s.t, s.Client.CoreV1().Pods(s.name).Delete(s.t.Context(), "statefulset-0", metav1.DeleteOptions{}))
	s.apply(`round = "fixed"`, untilHealthy)
	s.runsNow("fixed", all...)
}

func (s *scenario) cannotStart(value, reason string) {
	all := append(slices.Clone(longRunning), "job")
	s.Submit(s.t, s.name, "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: CANARY-password}}")
	s.begin(all...)
	began := time.Now()
	output := s.applyFails(`round = "bad", `+value, untilHealthy)
	s.t.Logf("%s was reported after %s", reason, time.Since(began).Round(time.Second))
	for _, workload := range all {
		s.says(output, "container main of pod "+s.pod(workload, "bad").Name+" cannot start: "+reason)
	}
	s.bothSay(output, verdict.Failed, all...)
}

func (s *scenario) failedJob() {
	s.begin("job")
	output := s.applyFails(`round = "bad", `+crashing, untilHealthy)
	s.says(output, "Job "+s.name+"/job-bad (BackoffLimitExceeded", "exit code 7")
	s.bothSay(output, verdict.Failed, "job")
	s.bothSay(s.apply(`round = "fixed"`, untilHealthy), verdict.Deployed, "job")
}

func (s *scenario) failedHook() {
	s.begin("git", "sidecar")
	var failedAt time.Time
	output, err := s.applyMeanwhile(func() {
		s.eventually("a hook has failed", func() bool {
			jobs := testenv.Must(s.Client.BatchV1().Jobs(s.name).List(s.t.Context(), metav1.ListOptions{}))(s.t)
			failedAt = time.Now()
			return slices.ContainsFunc(jobs.Items, func(job batchv1.Job) bool { return job.Status.Failed > 0 })
		})
	}, `round = "bad", hook = "echo CANARY-log; sleep 16; exit 3"`, untilHealthy)
	s.t.Logf("the hooks were reported %s after the first had failed", time.Since(failedAt).Round(time.Second))
	if err == nil {
		s.t.Fatal("the apply succeeded")
	}
	s.says(output, "hook Job "+s.name+"/git-migrate (BackoffLimitExceeded", "hook Job "+s.name+"/sidecar-migrate (BackoffLimitExceeded")
	if s.apps.Get(s.app("git")).Object["operation"] == nil {
		s.t.Error("the apply has sat out Argo CD's retries")
	}
	s.bothSay(output, verdict.Failed, "git", "sidecar")
	s.apply(`round = "fixed", hook = "true"`, untilHealthy)
	s.runsNow("fixed", "git", "sidecar")
}

// slowRollout outlasts the time-out for silence, with no sign of progress.
func (s *scenario) slowRollout() {
	all := append(slices.Clone(longRunning), "job")
	s.begin(all...)
	logFile := filepath.Join(s.t.TempDir(), "log")
	s.terraform.Env = append(s.terraform.Env, "TF_LOG_PROVIDER=INFO", "TF_LOG_PATH="+logFile)
	var followed string
	output, err := s.applyMeanwhile(func() {
		s.eventually("status says that each rollout is under way", func() bool {
			states, _ := s.states()
			return !slices.ContainsFunc(all, func(workload string) bool { return states[workload] != verdict.Progressing })
		})
		var code int
		if followed, code = s.helmbridge("status", s.object(), "--wait"); code != 0 {
			s.t.Errorf("status --wait exits with %d:\n%s", code, followed)
		}
		s.runsNow("slow", longRunning...)
	}, `round = "slow", startSeconds = 150`, untilHealthy)
	testenv.Check(s.t, err)
	s.bothSay(output, verdict.Deployed, all...)
	s.t.Logf("status --wait printed:\n%s", followed)
	for _, lines := range []string{followed, string(testenv.Must(os.ReadFile(logFile))(s.t))} {
		app := "argocd/" + s.app("deployment")
		s.says(lines, app+": progressing: Deployment "+s.name+"/deployment (0 of 1 new pods are ready)", app+": deployed")
	}
}

func (s *scenario) slowHook() {
	s.begin("deployment")
	s.apply(`round = "slow", hook = "sleep 150"`, untilHealthy)
	s.runsNow("slow", "deployment")
}

// timeOut ends a rollout that stands still, and not one that takes longer but gains ready pods.
func (s *scenario) timeOut() {
	s.begin("statefulset")
	s.argocd = "timeout = 60"
	s.apply(`round = "steady", replicas = 4, startSeconds = 15`, untilHealthy)
	s.runsNow("steady", "statefulset")
	output := s.applyFails(`round = "slow", startSeconds = 3600`, untilHealthy)
	s.says(output, "0 of 1 new pods are ready", "timeout")
	s.bothSay(output, verdict.Progressing, "statefulset")
}

func (s *scenario) oneRestart() {
	s.begin(longRunning...)
	output := s.apply(`round = "second", probe = true, script = "test -e /state/ran || { touch /state/ran; exit 7; }"`, untilHealthy)
	s.runsNow("second", longRunning...)
	s.bothSay(output, verdict.Deployed, longRunning...)
	for _, workload := range longRunning {
		if restarts := s.restarts(workload, "second"); restarts != 1 {
			s.t.Errorf("%s has restarted %d times", workload, restarts)
		}
	}
}

// firstDeployment crashes until its database is there.
func (s *scenario) firstDeployment() {
	s.addApplications(longRunning...)
	_, err := s.applyMeanwhile(func() {
		s.eventually("each has restarted three times, and has crashed again", func() bool {
			return !slices.ContainsFunc(longRunning, func(workload string) bool {
				return s.restarts(workload, "first") < 3 || s.pod(workload, "first").Status.ContainerStatuses[0].State.Running != nil
			})
		})
		s.Submit(s.t, s.name, "{apiVersion: v1, kind: ConfigMap, metadata: {name: database}, data: {host: db}}")
	}, `round = "first", probe = true, script = "test -n \"$DATABASE\""`, untilHealthy)
	testenv.Check(s.t, err)
	s.runsNow("first", longRunning...)
}
