//go:build pods

package pods

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestDelivery checks on both routes that the pods run a value at the moment when the apply is green, whatever befalls the server.
func TestDelivery(t *testing.T) {
	p := sharedPlatform(t)
	p.installServer(t)
	s := p.newScenario(t)
	s.begin("git", "sidecar")
	deliver := func(round string) {
		t.Helper()
		s.apply(fmt.Sprintf("round = %q", round), untilHealthy)
		s.runsNow(round, "git", "sidecar")
	}
	deliver("second")

	servers := p.Client.AppsV1().Deployments("argocd")
	restart := fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {"restarted-by": %q}}}}}`, s.name)
	testenv.Must(servers.Patch(t.Context(), "helmbridge", types.MergePatchType, restart, metav1.PatchOptions{}))(t)
	deliver("during-a-rollout")
	s.eventually("the server's rollout has ended", func() bool {
		d := testenv.Must(servers.Get(t.Context(), "helmbridge", metav1.GetOptions{}))(t)
		return d.Status.ObservedGeneration == d.Generation && d.Status.UpdatedReplicas == d.Status.Replicas && d.Status.UnavailableReplicas == 0
	})

	s.eventually("the elected pod is deleted", func() bool {
		lease := testenv.Must(p.Client.CoordinationV1().Leases("helm-values").Get(t.Context(), "helmbridge-server", metav1.GetOptions{}))(t)
		elected, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
		pod, err := p.Client.CoreV1().Pods("argocd").Get(t.Context(), elected, metav1.GetOptions{})
		return err == nil && pod.DeletionTimestamp == nil && p.Client.CoreV1().Pods("argocd").Delete(t.Context(), elected, *metav1.NewDeleteOptions(0)) == nil
	})
	deliver("after-a-lost-pod")

	if output, code := s.helmbridge("status", s.object()); code != 0 || strings.Count(output, "deployed") != 2 {
		t.Errorf("status exits with %d:\n%s", code, output)
	}
	history, _ := s.helmbridge("history", s.object(), "--diff")
	testenv.Contains(t, history, "after-a-lost-pod")
}
