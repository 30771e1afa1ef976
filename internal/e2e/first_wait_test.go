package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func (s *stage) hasConfigMap(name string) bool {
	list := testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.namespace).List(s.t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + name}))(s.t)
	return len(list.Items) > 0
}

func (s *stage) applyFails(main string) string {
	s.t.Helper()
	s.Write("main.tf", main)
	return s.Fails("apply", "-auto-approve")
}

// The waits fail for as long as the server that the provider expects does not run.
func TestAFailedFirstWaitKeepsTheObject(t *testing.T) {
	s := newStage(t)
	server := newServed(t, s.cluster, s.namespace, "watchSecrets: true")
	s.configure(fmt.Sprintf("argocd = { namespace = %q, values_server = true }", server.argocd))
	config := func(timeout int, data, more string) string {
		waits := fmt.Sprintf("argocd_projects = [\"shop\"]\n wait_for = \"synced\"\n timeout = %d\n", timeout)
		return fmt.Sprintf(`
			resource "terraform_data" "before" {
			  %[3]s
			}
			resource "helmbridge_config_map" "plain" {
			  name       = "plain"
			  data       = { %[2]s }
			  depends_on = [terraform_data.before]
			  %[1]s
			}
			resource "helmbridge_config_map" "entry" {
			  for_each = toset(["a", "b"])
			  name     = "shared"
			  shared   = true
			  data     = { (each.key) = "1" }
			  %[1]s
			}
			resource "helmbridge_secret" "generated" {
			  name             = "generated"
			  data_wo          = { password = uuid() }
			  data_wo_revision = 1
			  %[1]s
			}`, waits, data, more)
	}
	facts := func() string {
		return fmt.Sprint(s.configMap("plain").UID, s.configMap("shared").UID, s.configMap("shared").Data, s.secret("generated").UID, s.secret("generated").Data)
	}
	testenv.Contains(t, s.applyFails(config(1, `kept = "1", dropped = "1"`, "")), "no helmbridge server is installed", "That apply deletes nothing")
	first := facts()

	// The run ends between the two halves of the ConfigMap's replacement.
	const interruption = "triggers_replace = 1\n provisioner \"local-exec\" { command = \"exit 1\" }"
	testenv.Contains(t, s.applyFails(config(1, `kept = "1"`, interruption)), "is tainted", "local-exec", "no helmbridge server is installed")
	if strings.Contains(s.OK("state", "list"), "plain") {
		t.Fatal("the run got to the creation")
	}
	server.start()
	s.Apply(config(120, `kept = "2"`, ""))
	s.Converged()
	if plain := s.configMap("plain"); facts() != first || fmt.Sprint(plain.Data) != "map[kept:2]" || strings.Contains(fmt.Sprint(plain.Annotations), "handover") {
		t.Errorf("first there was\n%s\nand now\n%s\n%v", first, facts(), plain)
	}
}

func TestADestroyRemovesWhatFailedItsFirstWait(t *testing.T) {
	s := newStage(t)
	s.configure(fmt.Sprintf("argocd = { namespace = %q, values_server = true }", s.namespace))
	config := func(name string) string {
		return fmt.Sprintf("resource \"helmbridge_config_map\" \"o\" {\n name = %s\n data = { a = 1 }\n wait_for = \"synced\"\n timeout = 1\n}\n", name)
	}
	s.applyFails(config(`"old"`))
	testenv.Contains(t, s.applyFails(config("terraform_data.name.output")+`resource "terraform_data" "name" { input = "old" }`), "terraform untaint")
	s.applyFails(config(`"new"`))
	if s.hasConfigMap("old") || !s.hasConfigMap("new") {
		t.Error("a rename did not replace the object")
	}
	s.OK("destroy", "-auto-approve")
	if s.hasConfigMap("new") {
		t.Error("the destroy left the object")
	}
}

func TestAFailedFirstWaitKeepsTheApplication(t *testing.T) {
	s := newStage(t)
	s.configure(fmt.Sprintf("argocd = { namespace = %q }", s.namespace))
	apps := s.cluster.Applications(t, s.namespace)
	var status atomic.Value
	status.Store("{sync: {status: Synced}, health: {status: Progressing}}")
	apps.Compare(func(*unstructured.Unstructured) string { return fmt.Sprint(status.Load()) })
	config := func(name string, timeout int, more string) string {
		return fmt.Sprintf(`resource "helmbridge_application" %[1]q {
			  name        = %[1]q
			  destination = { namespace = "shop" }
			  repository  = "https://git.example/shop.git"
			  path        = "manifests"
			  spec        = { syncPolicy = { automated = {} } }
			  wait_for    = "healthy"
			  timeout     = %d
			  %s
			}
			`, name, timeout, more)
	}
	const cascades = "delete_workloads = true"
	testenv.Contains(t, s.applyFails(config("app", 1, cascades)+config("dropped", 1, "")), "That apply deletes nothing")
	first := apps.Get("app").GetUID()
	testenv.Contains(t, s.applyFails(config("app", 1, cascades)), "is tainted", "That apply deletes nothing")
	status.Store(testenv.StatusHealthy)
	s.Apply(config("app", 120, ""))
	s.Converged()
	if app := apps.Get("app"); app.GetUID() != first || app.GetDeletionTimestamp() != nil || apps.Get("dropped").GetUID() != "" {
		t.Errorf("the Applications are %v and %v", app, apps.Get("dropped"))
	}
	s.OK("apply", "-auto-approve", "-replace=helmbridge_application.app")
	if apps.Get("app").GetUID() == first {
		t.Error("a replacement that was asked for kept the Application")
	}
}
