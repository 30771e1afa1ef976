//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// goingBack has a server, and an Application that reads the ConfigMap infra. A stand-in for Argo CD fails to render the tag "bad".
type goingBack struct {
	*stage
	server *served
	// stalled is a tag for which the stand-in gives no answer.
	stalled atomic.Value
}

func newGoingBack(t *testing.T) *goingBack {
	s := &goingBack{stage: newStage(t)}
	s.stalled.Store("none")
	s.server = newServed(t, s.cluster, s.namespace, "")
	s.server.start()
	s.configure(fmt.Sprintf("argocd = { namespace = %q }", s.server.argocd), `change_cause = "run 7"`)
	s.server.apps.Compare(func(*unstructured.Unstructured) string {
		o, _ := s.cluster.Client.CoreV1().ConfigMaps(s.namespace).Get(t.Context(), "infra", metav1.GetOptions{})
		switch text := fmt.Sprint(o); {
		case strings.Contains(text, fmt.Sprint("tag: ", s.stalled.Load())):
			return ""
		case strings.Contains(text, "tag: bad"):
			return testenv.StatusBroken("the tag is refused")
		}
		return testenv.StatusHealthy
	})
	s.server.addApp("app", s.server.gitSources("infra"))
	return s
}

func infra(tag string, more ...string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" \"infra\" {\n name = \"infra\"\n argocd_projects = [\"shop\"]\n wait_for = \"healthy\"\n"+
		" values = { tag = %q }\n %s\n}\n", tag, strings.Join(more, "\n"))
}

const atomically = "atomic = true"

func (s *goingBack) holds(want string) {
	s.t.Helper()
	if got := fmt.Sprint(s.configMap("infra").Data); got != want {
		s.t.Fatalf("the object has %q, want %q", got, want)
	}
}

func (s *goingBack) awaitTag(tag string) {
	s.t.Helper()
	testenv.Eventually(s.t, "the object has "+tag, func() bool { return s.configMap("infra").Data["values.yaml"] == "tag: "+tag+"\n" })
}

// during runs a command, which must fail, and meanwhile calls act.
func (s *goingBack) during(command *exec.Cmd, act func()) string {
	s.t.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	testenv.Check(s.t, command.Start())
	act()
	if command.Wait() == nil {
		s.t.Fatalf("it succeeded:\n%s", &output)
	}
	return output.String()
}

func (s *goingBack) applying(main string) *exec.Cmd {
	s.Write("main.tf", main)
	return s.Command(s.t.Context(), "apply", "-auto-approve")
}

func (s *goingBack) rollback(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), testenv.SharedInstallation(s.t).Binary, append([]string{"rollback"}, args...)...)
	command.Env = []string{"KUBECONFIG=" + s.cluster.Kubeconfig, "HELMBRIDGE_NAMESPACE=" + s.namespace, "HELMBRIDGE_ARGOCD_NAMESPACE=" + s.server.argocd}
	return command
}

func TestAtomicWritesTheEarlierKeysBack(t *testing.T) {
	s := newGoingBack(t)
	s.Write("main.tf", strings.Replace(infra("good", atomically), `wait_for = "healthy"`, "", 1))
	testenv.Contains(t, s.Fails("plan"), "atomic needs wait_for")
	good := infra("good", atomically, `data = { old = "1" }`)
	s.Apply(good)
	bad := infra("bad", atomically, `data = { new = "1" }`)
	testenv.Contains(t, s.applyFails(bad), "the tag is refused", "infra is rolled back", "have reached wait_for")
	s.holds("map[old:1 values.yaml:tag: good\n]")
	s.server.awaitRevision(kube.ConfigMap, "infra", 3, "changed|helmbridge|atomic: rolled back a failed update; run 7|new, old, values.yaml: tag")
	testenv.Contains(t, s.OK("plan", "-refresh=false"), `tag = "good" -> "bad"`)
	s.Write("main.tf", good)
	s.Converged()

	// A wait that only runs out of time has not failed.
	s.stalled.Store("slow")
	s.applyFails(infra("slow", atomically, "timeout = 2"))
	s.holds("map[values.yaml:tag: slow\n]")
}

func TestAtomicLeavesALaterWrite(t *testing.T) {
	s := newGoingBack(t)
	s.Apply(infra("good", atomically))
	s.stalled.Store("bad")
	output := s.during(s.applying(infra("bad", atomically)), func() {
		s.awaitTag("bad")
		s.server.updateInfra("kubectl-edit", func(c *corev1.ConfigMap) { c.Data["values.yaml"] = "tag: bad-too\n" })
		s.stalled.Store("none")
	})
	testenv.Contains(t, output, "infra is not rolled back", "somebody has changed its keys")
	s.holds("map[values.yaml:tag: bad-too\n]")
}

func TestAnInterruptedAtomicUpdateLeavesATruePlan(t *testing.T) {
	s := newGoingBack(t)
	s.Apply(infra("good", atomically))
	s.stalled.Store("bad")
	command := s.applying(infra("bad", atomically))
	s.during(command, func() {
		s.awaitTag("bad")
		testenv.Check(t, command.Process.Signal(os.Interrupt))
	})
	s.stalled.Store("none")
	s.holds("map[values.yaml:tag: bad\n]")
	testenv.Contains(t, s.OK("plan"), "refresh_pending = true")
	s.Apply(infra("good", atomically))

	s.stalled.Store("bad")
	command = s.applying(infra("bad", atomically))
	output := s.during(command, func() {
		s.awaitTag("bad")
		s.stalled.Store("good")
		s.awaitTag("good")
		testenv.Check(t, command.Process.Signal(os.Interrupt))
	})
	s.stalled.Store("none")
	s.holds("map[values.yaml:tag: good\n]")
	if strings.Contains(testenv.Unwrap(output), "and the Applications have reached") {
		t.Errorf("it claims a verdict:\n%s", output)
	}
	testenv.Contains(t, s.OK("plan"), `tag = "good" -> "bad"`, "refresh_pending = true")
	s.Apply(infra("good", atomically))
	s.Converged()
}

func TestRollbackShowsAsDrift(t *testing.T) {
	s := newGoingBack(t)
	s.Apply(infra("one", `data = { old = "1" }`, `binary_data = { bytes = "/w==" }`))
	second := strings.Replace(infra("two", `data = { new = "1" }`), `["shop"]`, `["shop", "blog"]`, 1)
	s.Apply(second)
	s.server.awaitRevision(kube.ConfigMap, "infra", 2, "changed|helmbridge|run 7|bytes, new, old, values.yaml: tag")
	for arguments, message := range map[string]string{
		"secret/infra": "a Secret cannot be rolled back", "cm/infra --to 9": "revision 9 is not kept", "cm/infra --to 0": "from 1 on", "cm/none": "does not exist",
	} {
		testenv.Contains(t, s.during(s.rollback(strings.Fields(arguments)...), func() {}), message)
	}

	output, err := s.rollback("configmap/infra", "--cause", "incident 42").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	testenv.Contains(t, string(output), "has the content of revision 1", "/app deployed")
	s.holds("map[old:1 values.yaml:tag: one\n]")
	r := s.server.awaitRevision(kube.ConfigMap, "infra", 3, "changed|helmbridge-patch|rollback to revision 1; incident 42|bytes, new, old, values.yaml: tag")
	if user := kubeClient(s.cluster).User(t.Context()); user == "" || fmt.Sprintf("%s %s %x", r.Projects, r.User, r.Data["bytes"]) != "[blog shop] "+user+" ff" {
		t.Errorf("%q made the revision %+v", user, r)
	}
	testenv.Contains(t, s.OK("plan"), `tag = "one" -> "two"`, `- "old"`, `- "bytes"`, `+ "new"`)
	s.Apply(second)
	s.holds("map[new:1 values.yaml:tag: two\n]")
	s.Converged()

	s.stalled.Store("one")
	command := s.rollback("configmap/infra", "--to", "1")
	s.during(command, func() {
		s.awaitTag("one")
		testenv.Check(t, command.Process.Signal(os.Interrupt))
	})
	s.holds("map[old:1 values.yaml:tag: one\n]")
	testenv.Contains(t, s.OK("plan"), `tag = "one" -> "two"`)
}
