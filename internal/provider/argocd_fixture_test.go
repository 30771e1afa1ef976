package provider

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// argoFixture uses the test's namespace as Argo CD's too.
type argoFixture struct {
	*fixture
	apps testenv.Applications
}

func (f *fixture) withArgoCD() argoFixture { return argoFixture{f, f.Applications(f.t, f.namespace)} }

// config adds arguments to the provider's argocd argument.
func (f argoFixture) config(body string, arguments ...string) string {
	return f.fixture.config(body, fmt.Sprintf("argocd = { namespace = %q, %s }", f.namespace, strings.Join(arguments, ", ")))
}

// connectedBy is config with other kubernetes settings.
func (f argoFixture) connectedBy(settings, config string) string {
	return strings.Replace(config, fmt.Sprintf("config_path = %q", f.Kubeconfig), settings, 1)
}

// addReader makes the hand-written Application "app", which reads sources.
func (f argoFixture) addReader(sources string) {
	f.Submit(f.t, f.namespace, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app},
spec: {project: shop, source: {plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}}}`, sources))
}

// holds checks a field of the Application "app" against JSON with sorted keys.
func (f argoFixture) holds(path, want string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		if got, _ := json.Marshal(testenv.Field(f.apps.Get("app"), path)); string(got) != want {
			return fmt.Errorf("%s is\n%s\nwant\n%s", path, got, want)
		}
		return nil
	}
}

func (argoFixture) plans(address string, action plancheck.ResourceActionType) resource.ConfigPlanChecks {
	return planned(plancheck.ExpectResourceAction(address, action))
}
