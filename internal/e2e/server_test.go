package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func (s *served) awaitHead(name, commit string) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("%s is at %q", name, commit), func() bool { return s.Head(s.t.Context(), "shop", name) == commit })
}

func TestServerServesWhatIsGranted(t *testing.T) {
	s := startServed(t, "")
	s.put("infra", "1", "shop, blog")
	s.mergeConfigMap("infra", `{data: {.git: x}, binaryData: {keystore: "AP8="}}`)
	s.awaitMetric("helmbridge_keys_left_out 1")
	testenv.Contains(t, s.Log(), `"configMap":"infra","keys":[".git"]`)
	dir := t.TempDir()
	testenv.Must(s.Clone(t.Context(), "shop", "infra", dir))(t)
	if got := string(testenv.Must(os.ReadFile(filepath.Join(dir, "keystore")))(t)); got != "\x00\xff" {
		t.Errorf("the keystore is %q", got)
	}
	output, _ := s.Clone(t.Context(), "blog", "infra", t.TempDir())
	testenv.Contains(t, output, `does not serve the project "blog"`)

	configMaps := s.cluster.Client.CoreV1().ConfigMaps(s.values)
	remove := func(name string) { testenv.Check(t, configMaps.Delete(t.Context(), name, metav1.DeleteOptions{})) }
	for name, end := range map[string]func(name string){
		"ungranted": func(name string) { s.put(name, "1", "blog") },
		"deleted":   remove,
		"terminating": func(name string) {
			s.mergeConfigMap(name, "metadata: {finalizers: [example.org/keep]}")
			remove(name)
		},
	} {
		s.awaitHead(name, s.put(name, "1", "*"))
		end(name)
		s.awaitHead(name, "")
		output, _ := s.Clone(t.Context(), "shop", name, t.TempDir())
		testenv.Contains(t, output, "does not exist or is not granted")
	}
	s.mergeConfigMap("terminating", "metadata: {finalizers: null}")
}

func TestServerAnnouncesItselfAndStopsCleanly(t *testing.T) {
	s := startServed(t, "watchSecrets: true")
	lease := func() *protocol.Server {
		return testenv.Must(protocol.ReadServer(t.Context(), kubeClient(s.cluster), s.values))(t)
	}
	if got := lease(); got.Problem != "" || got.URL != s.URL || !got.WatchSecrets || got.Redis {
		t.Errorf("the Lease says %+v", *got)
	}
	testenv.Check(t, s.Terminate())
	released := testenv.Must(s.cluster.Client.CoordinationV1().Leases(s.values).Get(t.Context(), protocol.ServerName, metav1.GetOptions{}))(t)
	if holder := *released.Spec.HolderIdentity; holder != "" {
		t.Errorf("%s still holds the Lease", holder)
	}
	for line := range strings.Lines(s.Log()) {
		var entry struct{ Level, Msg string }
		// The signal may have cut a renewal of the Lease short.
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Level != "INFO" && !strings.Contains(line, "context canceled") {
			t.Errorf("it logged %s", line)
		}
	}
	testenv.Contains(t, s.Log(), `"msg":"stopped"`)
}

func TestServerWritesItsRecordAgain(t *testing.T) {
	s := startServed(t, "")
	s.put("infra", "1", "shop")
	recorded := func() bool { return s.record().Objects["ConfigMap/infra"] != "" }
	testenv.Eventually(t, "it is recorded", recorded)
	testenv.Check(t, s.cluster.Client.CoreV1().ConfigMaps(s.values).Delete(t.Context(), protocol.ServerName, metav1.DeleteOptions{}))
	testenv.Eventually(t, "it is recorded again", recorded)
}

// The objects are those that the server of 92deadf left: its Lease, with a holder that is gone, and its record.
func TestServerTakesOverFromTheLastRelease(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	s := newServed(t, cluster, cluster.Namespace(t), "")
	cluster.Submit(t, s.values, `
{apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: "", leaseDurationSeconds: 40, renewTime: "2026-01-01T00:00:00.000000Z"},
 metadata: {name: helmbridge-server, annotations: {helmbridge.io/server: '{"url":"http://helmbridge.argocd.svc","applicationNamespaces":["argocd"]}'}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: helmbridge-server},
 data: {delivered.json: '{"argocd/git":{"digests":{"git/shop/infra":"0123456789abcdef"}}}'}}`)
	commit := s.put("infra", "1", "shop")
	s.mergeConfigMap("infra", `metadata: {annotations: {helmbridge.io/refresh-owed: "change,blog", helmbridge.io/refresh-by: server ABCDEFGH}}`)
	s.addApp("git", s.gitSources("infra"))
	s.start()
	s.awaitHead("infra", commit)
	awaitRefresh(t, s.apps, "git")
}

func TestServerTouchesAnApplicationThatOverlooksItsPatch(t *testing.T) {
	s := startServed(t, "settle: 0s")
	// The Application keeps changing until the server's patch, and never after it.
	s.apps.Control(func(app *unstructured.Unstructured) bool {
		app.SetLabels(map[string]string{"changed": testenv.RandomName()})
		return app.GetAnnotations()[testenv.RefreshAnnotation] == ""
	})
	s.cluster.Submit(t, s.argocd, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: git},
 spec: {project: shop, %s}, status: {sync: {status: Synced}}}`, s.gitSources("infra")))
	s.put("infra", "1", "shop")
	testenv.Eventually(t, "it is touched", func() bool { return testenv.Field(s.apps.Get("git"), "status.observedAt") != nil })
}

func TestServerSaysWhatItMayNotWatch(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	s := newServed(t, cluster, cluster.Namespace(t), "")
	s.Command = append(s.Command, "--watch-secrets")
	testenv.Check(t, s.Start(t.Context(), testenv.ServerAnnounced))
	testenv.Eventually(t, "the Lease has the problem", func() bool {
		return strings.Contains(testenv.Must(protocol.ReadServer(t.Context(), kubeClient(cluster), s.values))(t).Problem, "watching secrets")
	})
	s.awaitMetric(fmt.Sprintf(`helmbridge_watch_up{namespace=%q,resource="secrets"} 0`, s.values))
}
