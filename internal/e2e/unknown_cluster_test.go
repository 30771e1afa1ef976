package e2e

import (
	"fmt"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestAdviceForAnEphemeralTemplateOnAnUnknownCluster(t *testing.T) {
	s := newStage(t)
	s.configure("kubernetes = { config_path = terraform_data.cluster.output }")
	config := func(argument string) string {
		return fmt.Sprintf(`resource "terraform_data" "cluster" { input = %q }
			resource "helmbridge_config_map" "c" {
			  name   = "c"
			  values = { a = 1 }
			}
			ephemeral "helmbridge_template" "t" {
			  name  = "t"
			  chart = %q
			  %s
			}
			resource "helmbridge_secret" "s" {
			  name    = "s"
			  data_wo = { manifest = ephemeral.helmbridge_template.t.manifest }
			}`, s.cluster.Kubeconfig, demoChart, argument)
	}
	const password = `{ inline = { database = { password = "x" } } }`
	// OpenTofu does wait for depends_on.
	if !testenv.OpenTofu() {
		s.Write("main.tf", config("depends_on = [terraform_data.cluster]\nvalues_sources = ["+password+"]"))
		testenv.Contains(t, s.Fails("plan"), "ref of a published object", "not for an ephemeral resource")
	}
	s.Apply(config("values_sources = [helmbridge_config_map.c.ref, " + password + "]"))
	testenv.Contains(t, string(s.secret("s").Data["manifest"]), "kind: Deployment")
}
