package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestLookupEqualsHelms(t *testing.T) {
	s := newStage(t)
	s.cluster.Submit(t, s.namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}")
	template := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: found}\ndata:\n"
	for i, expression := range []string{
		`(index (lookup "v1" "Namespace" "" "").items 0).kind`,
		`(lookup "v1" "ConfigMap" .Release.Namespace "").items`,
		`keys (lookup "v1" "ConfigMap" .Release.Namespace "").metadata | sortAlpha`,
		`omit (lookup "v1" "ConfigMap" "absent" "") "metadata"`,
		`lookup "v1" "ConfigMap" .Release.Namespace "a"`,
		`lookup "v1" "ConfigMap" "absent" "a"`,
		`lookup "v1" "ConfigMap" "" "a"`,
		`(lookup "v1" "Namespace" "ignored" "default").kind`,
		`lookup "apps/v1" "Absent" "a" "a"`,
	} {
		template += fmt.Sprintf("  k%d: {{ %s | toJson | quote }}\n", i, expression)
	}
	chart := testenv.WriteFiles(t, t.TempDir(), map[string]string{"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "templates/a.yaml": template})
	helm := exec.CommandContext(t.Context(), "helm", "template", "a", chart, "--dry-run=server", "-n", s.namespace, "--kubeconfig", s.cluster.Kubeconfig)
	var messages strings.Builder
	helm.Stderr = &messages
	want, err := helm.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &messages)
	}
	s.Apply(fmt.Sprintf(`data "helmbridge_template" "t" {
		  name          = "a"
		  namespace     = %q
		  chart         = %q
		  enable_lookup = true
		}
		output "manifest" { value = nonsensitive(data.helmbridge_template.t.manifest) }`, s.namespace, chart))
	if got := s.output("manifest"); got != string(want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
