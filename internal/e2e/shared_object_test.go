package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestTwoWorkspacesShareAnObject(t *testing.T) {
	first := newStage(t)
	second := testenv.NewProject(t)
	second.Env = append(second.Env, "KUBE_CONFIG_PATH="+first.cluster.Kubeconfig)
	second.Write("provider.tf", string(testenv.Must(os.ReadFile(filepath.Join(first.Dir, "provider.tf")))(t)))
	declare := func(team string, version int, more string) string {
		return fmt.Sprintf(`resource "helmbridge_config_map" "o" {
			  name   = "o"
			  key    = "%[1]s.yaml"
			  values = { version = %[2]d }
			  labels = { %[1]s = "1" }
			  %[3]s
			}
			`, team, version, more)
	}
	expect := func(want string) {
		t.Helper()
		o := first.configMap("o")
		delete(o.Annotations, kube.UserAnnotation)
		if got := fmt.Sprint(o.Data, o.Labels, o.Annotations); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	const grant = `argocd_projects = ["shop"]`

	first.Apply(declare("a", 1, grant))
	output := second.Apply(declare("b", 1, "") + "import {\n to = helmbridge_config_map.o\n id = \"o\"\n}")
	testenv.Contains(t, output, "Another configuration wrote the keys a.yaml")
	first.Apply(declare("a", 2, grant))
	second.Apply(declare("b", 3, ""))
	expect("map[a.yaml:version: 2\n b.yaml:version: 3\n] map[a:1 b:1] map[helmbridge.io/argocd-projects:shop]")
	first.Converged()
	second.Converged()

	second.Write("main.tf", declare("b", 3, `argocd_projects = ["other"]`))
	testenv.Contains(t, second.Fails("plan"), "grants it to shop, but argocd_projects here is other")
	second.Apply(declare("b", 3, grant))

	testenv.Contains(t, first.OK("destroy", "-auto-approve"), "only the keys of this one were removed")
	expect("map[b.yaml:version: 3\n] map[b:1] map[helmbridge.io/argocd-projects:shop]")
	second.Converged()
	second.OK("destroy", "-auto-approve")
	first.Apply(declare("a", 1, ""))
	expect("map[a.yaml:version: 1\n] map[a:1] map[]")
}
