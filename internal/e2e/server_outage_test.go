//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestServerOutlastsTheAPIServer(t *testing.T) {
	testenv.NeedsTools(t)
	if os.Getenv(testenv.EnvKubeconfig) != "" {
		t.Skip("it restarts the API server")
	}
	t.Parallel()
	cluster := testenv.Must(testenv.StartCluster())(t)
	t.Cleanup(cluster.Stop)
	s := newServed(t, cluster, cluster.Namespace(t), "")
	first := s.put("infra", "1", "shop")
	s.put("doomed", "1", "shop")
	s.addApp("git", s.gitSources("infra"))
	watchUp := func(up int) string {
		return fmt.Sprintf(`helmbridge_watch_up{namespace=%q,resource="configmaps"} %d`, s.values, up)
	}
	awaitDelivery := func(commit string) {
		t.Helper()
		s.awaitHead("infra", commit)
		awaitRefresh(t, s.apps, "git")
	}

	// Before its first list it gives errors, and no answer that Argo CD would take for a deletion.
	testenv.Check(t, cluster.StopAPIServer())
	testenv.Check(t, s.Start(t.Context(), testenv.ServerListens))
	for _, path := range []string{"/readyz", "/shop/infra.git/info/refs?service=git-upload-pack"} {
		if status, body := s.Get(t.Context(), path); status != http.StatusServiceUnavailable {
			t.Errorf("%s gave %d %s", path, status, body)
		}
	}
	testenv.Check(t, cluster.StartAPIServer())
	awaitDelivery(first)
	testenv.Eventually(t, "nothing waits", func() bool { return s.record().Objects != nil && len(s.record().Waiting) == 0 })
	s.awaitMetric(watchUp(1))

	testenv.Check(t, cluster.StopAPIServer())
	s.awaitMetric(watchUp(0))
	testenv.Must(s.Clone(t.Context(), "shop", "infra", t.TempDir()))(t)

	// The API server keeps no history across a restart, so the server's watch has expired when it wakes up.
	testenv.Check(t, s.Signal(syscall.SIGSTOP))
	testenv.Check(t, cluster.StartAPIServer())
	configMaps := cluster.Client.CoreV1().ConfigMaps(s.values)
	version := testenv.Must(configMaps.List(t.Context(), metav1.ListOptions{}))(t).ResourceVersion
	third := s.put("infra", "3", "shop")
	testenv.Check(t, configMaps.Delete(t.Context(), "doomed", metav1.DeleteOptions{}))
	testenv.Check(t, cluster.StopAPIServer())
	testenv.Check(t, cluster.StartAPIServer())
	changes := testenv.Must(configMaps.Watch(t.Context(), metav1.ListOptions{ResourceVersion: version}))(t)
	defer changes.Stop()
	if change := <-changes.ResultChan(); !apierrors.IsResourceExpired(apierrors.FromObject(change.Object)) {
		t.Fatalf("the watch has not expired: %v", change)
	}
	testenv.Check(t, s.Signal(syscall.SIGCONT))
	awaitDelivery(third)
	s.awaitHead("doomed", "")
	s.awaitMetric(watchUp(1))
}
