//go:build pods

package pods

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	// lastRelease is the commit of the release that is upgraded.
	lastRelease = "302a47e"
	// envReleasedImage names the image that was built from that commit.
	envReleasedImage = "HELMBRIDGE_TEST_RELEASED_IMAGE"
)

// shell runs a script at the top of the checkout, with the cluster as the current context. It also serves in a test's clean-up.
func (p *platform) shell(t *testing.T, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-eo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = testenv.Root()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+p.Kubeconfig)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// enforceRestricted holds Argo CD's namespace to that Pod Security standard until the test ends, and checks that it admits the sidecar.
func (p *platform) enforceRestricted(t *testing.T) {
	enforce := func(level string) {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": %s}}}`, level)
		testenv.Must(p.Client.CoreV1().Namespaces().Patch(context.Background(), "argocd", types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	}
	enforce(`"restricted"`)
	t.Cleanup(func() { enforce("null") })
	repoServer := testenv.Must(p.Client.AppsV1().Deployments("argocd").Get(t.Context(), "argocd-repo-server", metav1.GetOptions{}))(t)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: repoServer.Spec.Template.Spec}
	testenv.Must(p.Client.CoreV1().Pods("argocd").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(t)
}

// remains lists the objects of any kind in the values namespace, and those elsewhere that are named after helmbridge.
func (p *platform) remains(t *testing.T) []string {
	// Metrics are no stored objects.
	const kinds = `kinds() { kubectl api-resources --verbs list --output name --namespaced="$1" | grep -v metrics | paste -sd, -; };`
	own := p.shell(t, kinds+`kubectl get "$(kinds true)" --namespace helm-values --output name 2>/dev/null`)
	others := p.shell(t, kinds+`kubectl get "$(kinds true),$(kinds false)" --namespace argocd --output name 2>/dev/null`)
	// Kubernetes drops its own Events on the server's pods within an hour.
	elsewhere := slices.DeleteFunc(strings.Fields(others), func(name string) bool {
		return !strings.Contains(name, "helmbridge") || strings.HasPrefix(name, "event")
	})
	return append(strings.Fields(own), elsewhere...)
}

func TestUpgradeWhileValuesChange(t *testing.T) {
	releasedImage := os.Getenv(envReleasedImage)
	if releasedImage == "" {
		t.Skipf("%s does not name the image of %s", envReleasedImage, lastRelease)
	}
	p := sharedPlatform(t)
	p.enforceRestricted(t)
	released := t.TempDir()
	p.shell(t, `git archive "$1" examples/server | tar -x -C "$2"`, lastRelease, released)
	p.helm(t, "install", "helmbridge", filepath.Join(released, "examples/server"), "--namespace", "argocd", "--wait",
		"--set", "image="+releasedImage+",gitProjects={default},sidecar.enabled=true,history=100")
	s := p.newScenario(t)
	s.begin("git", "sidecar")
	rounds := []string{"first"}
	change := func() {
		round := fmt.Sprintf("round-%d-end", len(rounds))
		rounds = append(rounds, round)
		s.apply(fmt.Sprintf("round = %q", round), untilHealthy)
		s.runsNow(round, "git", "sidecar")
	}
	change()

	// With the earlier values alone, the chart must do without the defaults of its new settings.
	p.helm(t, "upgrade", "helmbridge", "examples/server", "--namespace", "argocd", "--reuse-values", "--set", "image="+p.image)
	t.Cleanup(func() { p.uninstall(t) })
	s.eventually("only the new pods are left", func() bool {
		change()
		pods := testenv.Must(p.Client.CoreV1().Pods("argocd").List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=helmbridge"}))(t)
		return !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image != p.image })
	})
	change()
	s.eventually("the history has each change", func() bool {
		history, _ := s.helmbridge("history", s.object(), "--diff")
		return !slices.ContainsFunc(rounds, func(round string) bool { return !strings.Contains(history, round) })
	})
	t.Logf("%d changes", len(rounds))
}

// uninstall follows the manual.
func (p *platform) uninstall(t *testing.T) {
	p.shell(t, testenv.GuideCode(t, "server", "Uninstall", "shell"))
}

func TestUninstallLeavesOnlyWhatWasPublished(t *testing.T) {
	p := sharedPlatform(t)
	p.enforceRestricted(t)
	s := p.newScenario(t)
	s.apply(`round = "first"`)
	before := p.remains(t)
	p.helm(t, "install", "helmbridge", "examples/server", "--namespace", "argocd", "--wait",
		"--set", "image="+p.image+",gitProjects={default},sidecar.enabled=true")
	s.apply(`round = "second"`)
	s.eventually("the change has a history", func() bool {
		history, _ := s.helmbridge("history", s.object(), "--diff")
		return strings.Contains(history, "second")
	})

	p.uninstall(t)
	var after []string
	s.eventually("the garbage collector is done", func() bool {
		after = p.remains(t)
		return !slices.ContainsFunc(after, func(name string) bool {
			return !slices.Contains(before, name) || strings.HasPrefix(name, "controllerrevision") || strings.HasSuffix(name, "/helmbridge-server")
		})
	})
	if !slices.Contains(after, s.object()) {
		t.Error("the published ConfigMap is gone")
	}
	s.terraform.Converged()
	if output, code := s.helmbridge("status", s.object()); code != 0 {
		t.Errorf("status still misses the server: %s", output)
	}
}
