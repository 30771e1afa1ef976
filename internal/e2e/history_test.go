package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func (s *served) revisions(kind kube.Kind, name string) []history.Revision {
	return testenv.Must(history.Read(s.t.Context(), kubeClient(s.cluster), kube.ID{Kind: kind, Namespace: s.values, Name: name}))(s.t)
}

// awaitRevision waits until the newest revision has this number, and checks its action, writer, cause and changes.
func (s *served) awaitRevision(kind kube.Kind, name string, number int64, want string) history.Revision {
	s.t.Helper()
	var all []history.Revision
	testenv.Eventually(s.t, fmt.Sprint(name, " has revision ", number), func() bool {
		all = s.revisions(kind, name)
		return len(all) > 0 && all[0].Number >= number
	})
	r := all[0]
	if got := fmt.Sprintf("%s|%s|%s|%s", r.Action, r.Writer, r.Cause, strings.Join(r.Changed, ", ")); got != want || r.Number != number {
		s.t.Errorf("revision %d is %q, but %d should be %q", r.Number, got, number, want)
	}
	return r
}

// history runs the command, and returns all that it prints.
func (s *served) history(kubeconfig string, args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), testenv.SharedInstallation(s.t).Binary, append([]string{"history"}, args...)...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HELMBRIDGE_NAMESPACE=" + s.values}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (s *served) updateInfra(manager string, edit func(*corev1.ConfigMap)) {
	configMaps := s.cluster.Client.CoreV1().ConfigMaps(s.values)
	live := testenv.Must(configMaps.Get(s.t.Context(), "infra", metav1.GetOptions{}))(s.t)
	edit(live)
	testenv.Must(configMaps.Update(s.t.Context(), live, metav1.UpdateOptions{FieldManager: manager}))(s.t)
}

// events returns the messages of the Events on an object.
func (s *served) events(name string) (messages []string) {
	selector := metav1.ListOptions{FieldSelector: "involvedObject.name=" + name}
	for _, event := range testenv.Must(s.cluster.Client.CoreV1().Events(s.values).List(s.t.Context(), selector))(s.t).Items {
		messages = append(messages, event.Reason+": "+event.Message)
	}
	return messages
}

func (s *served) awaitEvent(name, phrase string) {
	s.t.Helper()
	testenv.Eventually(s.t, name+" has the Event "+phrase, func() bool { return strings.Contains(strings.Join(s.events(name), "\n"), phrase) })
}

// fetch returns values.yaml at a commit, or what Git says.
func (s *served) fetch(project, name, commit string) string {
	url := strings.Replace(s.Repository(project, name), "://", "://test:"+testenv.ServerPassword+"@", 1)
	dir := s.t.TempDir()
	var output []byte
	for _, args := range [][]string{{"init"}, {"fetch", url, commit}, {"show", "FETCH_HEAD:values.yaml"}} {
		git := exec.CommandContext(s.t.Context(), "git", append([]string{"-C", dir}, args...)...)
		git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		var err error
		if output, err = git.CombinedOutput(); err != nil {
			break
		}
	}
	return string(output)
}

func TestHistoryCreditsEachWriter(t *testing.T) {
	tf := newStage(t)
	s := newServed(t, tf.cluster, tf.namespace, "")
	s.start()
	config := func(host, more string) string {
		return fmt.Sprintf("resource \"helmbridge_config_map\" \"infra\" {\n name = \"infra\"\n argocd_projects = [\"shop\"]\n"+
			" values = { db = { host = %q, port = 5432 } }\n %s\n}", host, more)
	}
	tf.configure(fmt.Sprintf("argocd = { namespace = %q }", s.argocd))
	tf.Env = append(tf.Env, "GITHUB_RUN_ID=7", "GITHUB_SHA=abc")
	tf.Apply(config("one", `data = { extra = "x" }`))
	first := s.awaitRevision(kube.ConfigMap, "infra", 1,
		"created|helmbridge|GitHub Actions, run 7, commit abc|extra, values.yaml: db.host, values.yaml: db.port")
	if first.Commit != s.Head(t.Context(), "shop", "infra") || time.Since(first.Time).Abs() > time.Hour {
		t.Errorf("the first revision is %+v", first)
	}

	tf.Env = append(tf.Env, "HELMBRIDGE_CHANGE_CAUSE=move\nrevision 9: forged")
	tf.Converged()
	tf.Apply(config("one", "data = { extra = \"x\" }\n labels = { team = \"a\" }"))
	tf.Apply(config("two", `data = { extra = "x" }`))
	s.awaitRevision(kube.ConfigMap, "infra", 2, "changed|helmbridge|move\nrevision 9: forged|values.yaml: db.host")

	s.updateInfra("kubectl-edit", func(c *corev1.ConfigMap) { c.Data["values.yaml"] = "db:\n  host: three\n" })
	s.awaitRevision(kube.ConfigMap, "infra", 3, "changed|kubectl-edit||values.yaml: db.host, values.yaml: db.port")
	s.updateInfra("operator", func(c *corev1.ConfigMap) { c.Data["own"], c.Annotations[kube.CauseAnnotation] = "1", "failover" })
	s.awaitRevision(kube.ConfigMap, "infra", 4, "changed|operator|failover|own")
	s.updateInfra("operator", func(c *corev1.ConfigMap) { c.Data["own"] = "2" })
	s.awaitRevision(kube.ConfigMap, "infra", 5, "changed|operator||own")
	s.updateInfra("kubectl-edit", func(c *corev1.ConfigMap) { delete(c.Data, "own") })
	s.awaitRevision(kube.ConfigMap, "infra", 6, "changed|||own")
	s.updateInfra("kubectl-annotate", func(c *corev1.ConfigMap) { c.Annotations[argocd.ProjectsAnnotation] = "shop,blog" })
	s.awaitRevision(kube.ConfigMap, "infra", 7, "changed|kubectl-annotate||")

	tf.configure(fmt.Sprintf("argocd = { namespace = %q }", s.argocd), `change_cause = "mend"`)
	tf.Apply(config("two", ""))
	s.awaitRevision(kube.ConfigMap, "infra", 8, "changed|helmbridge|mend|extra, values.yaml: db.host, values.yaml: db.port")
	tf.OK("destroy", "-auto-approve")
	s.awaitRevision(kube.ConfigMap, "infra", 9, "deleted|||")
	user := kubeClient(s.cluster).User(t.Context())
	s.awaitEvent("infra", "Changed: revision 8: changed by "+user+" (as helmbridge claims); extra, values.yaml: db.host, values.yaml: db.port; mend")
	s.awaitEvent("infra", "revision 9: deleted")

	list := rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"controllerrevisions"}, Verbs: []string{"list"}}
	reader := s.cluster.KubeconfigFor(t, s.cluster.Account(t, s.values, list))
	text := testenv.Must(s.history(reader, "configmap/infra", "--diff"))(t)
	testenv.Contains(t, text, "revision 3: changed at", "by kubectl-edit", "commit "+first.Commit, `cause "move\nrevision 9: forged"`, "- host: one + host: two")
	if plain := testenv.Must(s.history(reader, "cm/infra"))(t); strings.Contains(plain, "two") || !strings.HasPrefix(plain, "revision 9: deleted") {
		t.Errorf("without --diff it prints\n%s", plain)
	}
	var entries []struct {
		Revision      int
		Before, After map[string]string
	}
	testenv.Check(t, json.Unmarshal([]byte(testenv.Must(s.history(reader, "configmap/infra", "--diff", "-o", "json"))(t)), &entries))
	if got := fmt.Sprint(entries[4]); got != "{5 map[own:1] map[own:2]}" {
		t.Errorf("the JSON has %s", got)
	}
	output, _ := s.history(reader, "configmap/other")
	testenv.Contains(t, output, "has no history")
}

func TestHistoryOutlastsTheServer(t *testing.T) {
	s := startServed(t, "watchSecrets: true")
	for _, name := range []string{"same", "changed", "deleted"} {
		s.put(name, "1", "shop")
		s.putSecret(name, "1")
		s.awaitRevision(kube.ConfigMap, name, 1, "created|kubectl||values.yaml: value")
		s.awaitRevision(kube.Secret, name, 1, "created|kubectl||values.yaml")
	}
	s.put("unpublished", "1", "")
	testenv.Check(t, s.Terminate())
	// The API server notes the time of a write in whole seconds.
	time.Sleep(time.Second)
	s.put("changed", "2", "shop")
	s.putSecret("changed", "2")
	testenv.Check(t, s.cluster.Client.CoreV1().ConfigMaps(s.values).Delete(t.Context(), "deleted", metav1.DeleteOptions{}))
	s.start()
	s.awaitRevision(kube.ConfigMap, "deleted", 2, "deleted|||")
	s.awaitRevision(kube.ConfigMap, "changed", 2, "changed|kubectl||values.yaml: value")
	s.awaitRevision(kube.Secret, "changed", 2, "changed|kubectl||")
	if n := len(s.revisions(kube.ConfigMap, "same")) + len(s.revisions(kube.Secret, "same")) + len(s.revisions(kube.ConfigMap, "unpublished")); n != 2 {
		t.Errorf("what has not changed has %d revisions", n)
	}
}

func TestEarlierCommitsFollowTheGrant(t *testing.T) {
	s := startServed(t, "")
	s.Kill()
	s.Command = append(s.Command, "--git-projects=blog")
	s.start()
	old := s.put("infra", "old", "shop")
	s.put("infra", "new", "shop, blog")
	s.put("other", "1", "shop")
	s.awaitRevision(kube.ConfigMap, "other", 1, "created|kubectl||values.yaml: value")
	testenv.Contains(t, s.fetch("shop", "infra", old), "value: old")
	testenv.Contains(t, s.fetch("blog", "infra", old), "does not have the commit")
	testenv.Contains(t, s.fetch("shop", "other", old), "does not have the commit")
	s.put("infra", "new", "blog")
	testenv.Contains(t, s.fetch("shop", "infra", old), `is not granted to the project "shop"`)
}

func TestHistoryIsBounded(t *testing.T) {
	s := startServed(t, "history: 12")
	for i := range 30 {
		s.put("busy", fmt.Sprint(i), "shop")
	}
	s.awaitRevision(kube.ConfigMap, "busy", 30, "changed|kubectl||values.yaml: value")
	testenv.Eventually(t, "twelve are left", func() bool { return len(s.revisions(kube.ConfigMap, "busy")) == 12 })
	testenv.Eventually(t, "each change has an Event", func() bool { return len(s.events("busy")) == 30 })

	name := strings.Repeat("n", 253)
	s.put(name, "", "shop")
	noise := make([]byte, 1<<20-len("value: \n"))
	random := rand.NewChaCha8([32]byte{})
	for range 9 {
		_, _ = random.Read(noise)
		s.mergeConfigMap(name, fmt.Sprintf("binaryData: {noise: %s}", base64.StdEncoding.EncodeToString(noise)))
	}
	if last := s.awaitRevision(kube.ConfigMap, name, 10, "changed|e2e.test||noise"); !slices.Equal(last.Data["noise"], noise) {
		t.Error("the content differs")
	}
	testenv.Eventually(t, "8 MiB are left", func() bool { return len(s.revisions(kube.ConfigMap, name)) == 7 })
}

func TestFailureToRecordHoldsUpNothing(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	s := newServed(t, cluster, cluster.Namespace(t), "")
	roles := cluster.Client.RbacV1().Roles(s.values)
	role := &testenv.Must(roles.List(t.Context(), metav1.ListOptions{}))(t).Items[0]
	rule := slices.IndexFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return r.Resources[0] == "controllerrevisions" })
	verbs := role.Rules[rule].Verbs
	role.Rules[rule].Verbs = []string{"get", "list"}
	role = testenv.Must(roles.Update(t.Context(), role, metav1.UpdateOptions{}))(t)
	s.addApp("git", s.gitSources("infra"))
	s.addApp("sidecar", sidecarSource("configMap: {name: infra}"))
	s.start()

	s.awaitHead("infra", s.put("infra", "1", "shop"))
	awaitRefresh(t, s.apps, "git")
	testenv.Eventually(t, "the metrics tell", func() bool {
		_, metrics := s.Get(t.Context(), "/metrics")
		return strings.Contains(metrics, `helmbridge_write_errors_total{object="history"}`)
	})
	s.awaitEvent("infra", "DeliveryFailed: "+s.argocd+"/sidecar: the server runs without --redis")
	if problem := testenv.Must(protocol.ReadServer(t.Context(), kubeClient(cluster), s.values))(t).Problem; problem != "" {
		t.Errorf("an apply would be told: %s", problem)
	}
	role.Rules[rule].Verbs = verbs
	testenv.Must(roles.Update(t.Context(), role, metav1.UpdateOptions{}))(t)
	s.awaitRevision(kube.ConfigMap, "infra", 1, "created|kubectl||values.yaml: value")
}

// Each folder holds the ControllerRevisions that a release wrote, and what its history command made of them.
func TestStoredHistoryOpens(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	for _, entry := range testenv.Must(os.ReadDir("testdata/history"))(t) {
		stored := func(name string) string {
			return string(testenv.Must(os.ReadFile("testdata/history/" + entry.Name() + "/" + name))(t))
		}
		s := newServed(t, cluster, cluster.Namespace(t), "")
		cluster.Submit(t, s.values, stored("revisions.yaml"))
		for _, kind := range []string{"configmap", "secret"} {
			var got, want []map[string]any
			testenv.Check(t, json.Unmarshal([]byte(testenv.Must(s.history(cluster.Kubeconfig, kind+"/infra", "--diff", "-o", "json"))(t)), &got))
			testenv.Check(t, json.Unmarshal([]byte(stored(kind+".json")), &want))
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s: got %v, want %v", kind, got, want)
			}
		}
		// A server goes on from there. The last two revisions stay, however old they are.
		s.put("infra", "next", "shop")
		s.start()
		s.awaitRevision(kube.ConfigMap, "infra", 3, "created|kubectl||values.yaml: value")
		testenv.Contains(t, s.fetch("shop", "infra", s.revisions(kube.ConfigMap, "infra")[1].Commit), "value: second")
	}
}
