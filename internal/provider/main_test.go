package provider

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

var renderer *chart.Renderer

func TestMain(m *testing.M) {
	chart.ServeWorker()
	// Left to itself, the test library would download Terraform.
	program, err := testenv.Terraform()
	flag.Parse()
	if err != nil && !testing.Short() {
		fmt.Fprintln(os.Stderr, err, "(make test installs it)")
		os.Exit(1)
	}
	env := map[string]string{"TF_ACC_TERRAFORM_PATH": program, "TF_CLI_CONFIG_FILE": os.DevNull, "CHECKPOINT_DISABLE": "1"}
	if testenv.OpenTofu() {
		env["TF_ACC_PROVIDER_HOST"], env["TF_ACC_PROVIDER_NAMESPACE"] = "registry.opentofu.org", "hashicorp"
	}
	renderer = chart.NewRenderer()
	code := testenv.Main(m, env)
	renderer.Close()
	os.Exit(code)
}

// fixture is one acceptance test's namespace in the shared cluster.
type fixture struct {
	*testenv.Cluster
	t         *testing.T
	namespace string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	return &fixture{cluster, t, cluster.Namespace(t)}
}

// config puts a provider block, with any further arguments, before body.
func (f *fixture) config(body string, arguments ...string) string {
	return fmt.Sprintf("provider \"helmbridge\" {\n kubernetes = { config_path = %q }\n values_namespace = %q\n %s\n}\n%s",
		f.Kubeconfig, f.namespace, strings.Join(arguments, "\n"), body)
}

// run runs steps whether or not TF_ACC is set, so that none is skipped.
// After each one that applies, the library checks that a second plan is empty.
func run(t *testing.T, steps ...resource.TestStep) {
	t.Helper()
	runChecked(t, steps...)
}

// runChecked is run, and counts the plans that did without the framework.
func runChecked(t *testing.T, steps ...resource.TestStep) int32 {
	t.Helper()
	testenv.NeedsTools(t)
	var answered atomic.Int32
	resource.UnitTest(t, resource.TestCase{
		Steps: steps,
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			typeName: func() (tfprotov6.ProviderServer, error) { //nolint:unparam // The test library sets the signature.
				return checkedServer{newProtocolServer(t.Context(), &helmbridge{version: "test", renderer: renderer}), t, &answered}, nil
			},
		},
	})
	return answered.Load()
}

// says matches a message that has the parts in order, however Terraform wraps it.
func says(parts ...string) *regexp.Regexp {
	for i, part := range parts {
		parts[i] = strings.Join(strings.Fields(regexp.QuoteMeta(part)), `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(parts, ".*"))
}

// refused is a step whose plan must fail.
func refused(config string, message ...string) resource.TestStep {
	return resource.TestStep{Config: config, PlanOnly: true, ExpectError: says(message...)}
}

func planned(checks ...plancheck.PlanCheck) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: checks}
}
