//go:build argocd

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestArgoCDRendering(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t, "ARGOCD_REPO_SERVER_PLUGIN_USE_MANIFEST_GENERATE_PATHS=true").run(t, []namedScenario{
		{"helm4-patched", (*argoScenario).helm4Patched},
		{"sources-in-env", (*argoScenario).sourcesInEnv},
		{"part-of-repository", (*argoScenario).partOfRepository},
		{"root", (*argoScenario).rootApplication},
	})
}

func (s *argoScenario) helm4Patched() {
	s.asAdministrator()
	repository := gitRepository(s.t, map[string]string{
		"new/Chart.yaml":       "{apiVersion: v2, name: new, version: 1.0.0}",
		"new/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: helm4\ndata:\n  values: {{ mustToYaml .Values | quote }}\n",
	})
	config := func(version string) string {
		return publishedTag("helm4", "1") + fmt.Sprintf(`resource "helmbridge_application" "app" {
			  name           = "helm4"
			  destination    = { namespace = "default" }
			  repository     = %q
			  path           = "new"
			  values_sources = [helmbridge_config_map.tag.ref]
			  patches        = [{ target = { kind = "ConfigMap" }, patch = [{ op = "add", path = "/data/patched", value = "yes" }] }]
			  spec           = { syncPolicy = { automated = {} } }
			  wait_for       = "synced"
			  %s
			}`, repository, version)
	}
	s.terraform.Apply(config("helm_version = 4"))
	if got := s.live("helm4").Data; !maps.Equal(got, map[string]string{"values": `tag: "1"`, "patched": "yes"}) {
		s.t.Errorf("the workload has %v", got)
	}
	s.terraform.Converged()
	testenv.Contains(s.t, s.applyFails(config("")), `function "mustToYaml" not defined`, "helm_version")
}

func (s *argoScenario) sourcesInEnv() {
	s.terraform.Apply(publishedTag("in-env-values", "1"))
	plugin := `plugin: {name: helmbridge, env: [{name: VALUES_SOURCES, value: "- configMap: {name: $ARGOCD_APP_NAME-values}"}]}`
	s.Submit(s.t, "", argoApplication("in-env", argoSpec("default", fmt.Sprintf("source: {%s, %s}", s.classicChart(), plugin), syncAuto)))
	s.deployed("in-env", "1")
	s.quietly(s.terraform.Apply(publishedTag("in-env-values", "2")))
	s.deployed("in-env", "2")

	s.apps.Merge("in-env", `spec: {source: {plugin: {env: [{name: HELM_ARGS, value: -f prod.yaml}]}}}`)
	s.reports("in-env", "plugin.env has HELM_ARGS")
}

func (s *argoScenario) partOfRepository() {
	repository := gitRepository(s.t, map[string]string{"charts/shared/a.yaml": "tag: a", "charts/shared/b.yaml": "tag: b", "env/c.yaml": "tag: c"})
	submit := func(name, file string) {
		source := pluginSource(fmt.Sprintf("repoURL: %q, path: charts/app", repository), "- {optional: true, file: "+file+"}", "")
		annotated := "namespace: argocd, annotations: {argocd.argoproj.io/manifest-generate-paths: '.;../shared'}}"
		s.Submit(s.t, "", strings.Replace(argoApplication(name, argoSpec("default", "source: "+source, syncAuto)), "namespace: argocd}", annotated, 1))
	}
	submit("part-relative", "../shared/a.yaml")
	submit("part-absolute", "/charts/shared/b.yaml")
	submit("part-unsent", "/env/c.yaml")
	s.deployed("part-relative", "a")
	s.deployed("part-absolute", "b")
	s.reports("part-unsent", "sent the plugin only the folder charts")
}

func (s *argoScenario) rootApplication() {
	s.asAdministrator()
	child := argoApplication("child", argoSpec("default", "source: "+pluginSource(s.classicChart(), "- inline: {tag: child}", ""), syncAuto))
	s.terraform.Apply(fmt.Sprintf(`resource "helmbridge_application" "root" {
		  name        = "root"
		  destination = { namespace = "argocd" }
		  repository  = %q
		  path        = "apps"
		  spec        = { syncPolicy = { automated = {} } }
		  wait_for    = "synced"
		}`, gitRepository(s.t, map[string]string{"apps/child.yaml": child})))
	s.deployed("child", "child")
	s.terraform.Converged()
}
