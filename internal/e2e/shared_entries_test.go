package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// secondState is another workspace on the same namespace.
func (s *stage) secondState() *stage {
	other := &stage{testenv.NewProject(s.t), s.cluster, s.t, s.namespace}
	other.Env = append(other.Env, "KUBE_CONFIG_PATH="+s.cluster.Kubeconfig)
	other.configure()
	return other
}

// entries declares that many entries of the ConfigMap tenants, with the keys TEAM-0.yaml and so on.
func entries(team string, count, version int, more string) string {
	return fmt.Sprintf(`resource "helmbridge_config_map" "tenant" {
		  count           = %d
		  name            = "tenants"
		  key             = "%s-${count.index}.yaml"
		  shared          = true
		  argocd_projects = [%[2]q]
		  values          = { version = %d }
		  %s
		}
		`, count, team, version, more)
}

func TestAHundredEntriesFromTwoStates(t *testing.T) {
	first := newStage(t)
	states := map[string]*stage{"a": first, "b": first.secondState()}
	sideBySide := func(config func(team string) string) {
		t.Helper()
		var running sync.WaitGroup
		for team, s := range states {
			s.Write("main.tf", config(team))
			running.Go(func() {
				if output, err := s.Run(t.Context(), "apply", "-auto-approve"); err != nil || strings.Contains(output, "Warning") {
					t.Errorf("%s: %v\n%s", team, err, output)
				}
			})
		}
		running.Wait()
	}
	expect := func(count, version int, grant string) {
		t.Helper()
		o := first.configMap("tenants")
		got := fmt.Sprintln(len(o.Data), strings.Count(fmt.Sprint(o.Data), fmt.Sprint("version: ", version)), o.Annotations[argocd.ProjectsAnnotation],
			strings.Count(fmt.Sprint(o.Annotations), "helmbridge.io/entry"), strings.Count(fmt.Sprint(o.ManagedFields), "helmbridge/"))
		if want := fmt.Sprintln(count, count, grant, count, count); got != want {
			t.Fatalf("keys, new keys, grant, entries and managers are %s, want %s", got, want)
		}
		for _, s := range states {
			s.Converged()
		}
	}
	sideBySide(func(team string) string { return entries(team, 50, 1, "") })
	expect(100, 1, "a,b")
	sideBySide(func(team string) string { return entries(team, 50, 2, "") })
	expect(100, 2, "a,b")
	sideBySide(func(team string) string { return entries(team, map[string]int{"a": 2, "b": 0}[team], 3, "") })
	expect(2, 3, "a")
	sideBySide(func(string) string { return "" })
	if first.hasConfigMap("tenants") {
		t.Errorf("the last entry left %v", first.configMap("tenants"))
	}
}

func TestAnEntryTakesNothingOfOthers(t *testing.T) {
	first := newStage(t)
	second := first.secondState()
	alone := strings.Replace(entries("a", 1, 1, ""), "= true", "= false", 1)
	first.Apply(alone)
	testenv.Contains(t, second.applyFails(entries("b", 1, 1, "")), "tenants already exists")
	first.Apply(entries("a", 1, 1, ""))
	testenv.Contains(t, second.applyFails(entries("a", 1, 2, "")), `the key "a-0.yaml" of ConfigMap`, "already exists")
	second.Apply(entries("b", 1, 1, ""))
	testenv.Contains(t, first.applyFails(alone), "is shared by other entries")
	first.Write("main.tf", entries("a", 1, 1, ""))

	// An edit takes the key from its field manager, but not from its entry.
	edited := first.configMap("tenants")
	edited.Data["a-0.yaml"] = "version: 9\n"
	testenv.Must(first.cluster.Client.CoreV1().ConfigMaps(first.namespace).Update(t.Context(), edited, metav1.UpdateOptions{}))(t)
	second.Converged()
	testenv.Contains(t, second.applyFails(entries("b", 1, 1, `data = { "a-0.yaml" = "" }`)), `the key "a-0.yaml"`)
	second.Write("main.tf", entries("b", 1, 1, ""))
	second.OK("apply", "-auto-approve", "-replace=helmbridge_config_map.tenant[0]")

	edited = first.configMap("tenants")
	edited.Annotations[argocd.ProjectsAnnotation] = "*"
	testenv.Must(first.cluster.Client.CoreV1().ConfigMaps(first.namespace).Update(t.Context(), edited, metav1.UpdateOptions{}))(t)
	first.OK("apply", "-auto-approve")
	second.Converged()
	o := first.configMap("tenants")
	if got := fmt.Sprint(o.Data, o.Annotations[argocd.ProjectsAnnotation]); got != "map[a-0.yaml:version: 1\n b-0.yaml:version: 1\n]a,b" {
		t.Errorf("after the repair the object has %q", got)
	}

	// One entry's failed wait shows in its own plan alone.
	second.configure("argocd = { values_server = true }")
	second.applyFails(entries("b", 1, 2, "wait_for = \"synced\"\n timeout = 1"))
	testenv.Contains(t, second.OK("plan"), "refresh_pending = true")
	first.Converged()

	second.configure("argocd = { refresh = false }")
	testenv.Contains(t, second.Fails("plan"), "an object cannot be shared")
}

func TestThePlanWarnsOfALostPinnedPassword(t *testing.T) {
	s := newStage(t)
	s.Apply(`
		resource "helmbridge_secret" "pinned" {
		  for_each         = toset(["deleted", "emptied", "intact"])
		  name             = each.key
		  data_wo          = { password = uuid() }
		  data_wo_revision = 1
		}
		resource "helmbridge_secret" "unpinned" {
		  name    = "unpinned"
		  data_wo = { password = "always the same" }
		}`)
	secrets := s.cluster.Client.CoreV1().Secrets(s.namespace)
	for _, name := range []string{"deleted", "unpinned"} {
		testenv.Check(t, secrets.Delete(t.Context(), name, metav1.DeleteOptions{}))
	}
	emptied := s.secret("emptied")
	emptied.Data = nil
	testenv.Must(secrets.Update(t.Context(), emptied, metav1.UpdateOptions{}))(t)
	plan := s.OK("plan")
	testenv.Contains(t, plan, "/deleted has lost pinned content", "/emptied has lost pinned content", "The keys password are gone")
	if strings.Count(plan, "Warning: ") != 2 {
		t.Errorf("want two warnings in:\n%s", plan)
	}
}
