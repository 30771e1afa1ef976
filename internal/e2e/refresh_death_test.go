//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestRefreshSurvivesDeath(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	apps := cluster.Applications(t, namespace)
	cluster.Submit(t, namespace, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app},
spec: {source: {plugin: {name: helmbridge, parameters: [{name: valuesSources, string: "- secret: {name: api}"}]}}}}`)
	var doomed, reached atomic.Bool
	host := cluster.Proxy(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if doomed.Load() && strings.HasSuffix(r.URL.Path, "/applications") {
				reached.Store(true)
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	project := testenv.NewProject(t)
	project.Write("provider.tf", fmt.Sprintf("provider \"helmbridge\" {\n kubernetes = { host = %q }\n values_namespace = %[2]q\n argocd = { namespace = %[2]q }\n}", host, namespace))
	secret := func(tag int) string {
		return fmt.Sprintf("resource \"helmbridge_secret\" \"api\" {\n name = \"api\"\n argocd_projects = [\"shop\"]\n values_wo = { tag = %d }\n}", tag)
	}
	project.Apply(secret(1))
	for _, step := range []struct{ name, dies, next string }{
		{"a change", secret(2), secret(2)},
		{"a deletion that is called off", "", secret(2)},
		{"a deletion", "", ""},
	} {
		token := apps.Token("app")
		project.Write("main.tf", step.dies)
		doomed.Store(true)
		apply := project.Command(t.Context(), "apply", "-auto-approve")
		// The provider is in this group too.
		apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		testenv.Check(t, apply.Start())
		testenv.Eventually(t, "the refresh begins", func() bool { return reached.Swap(false) })
		testenv.Check(t, syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
		if apply.Wait() == nil || apps.Token("app") != token {
			t.Fatalf("%s got through", step.name)
		}
		doomed.Store(false)
		if project.Apply(step.next); apps.Token("app") == token {
			t.Errorf("%s was lost", step.name)
		}
		project.Converged()
	}
}
