//go:build argocd

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDChildren waits for the Applications below a root.
func TestArgoCDChildren(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"altered-child", (*argoScenario).alteredChild},
		{"new-root", (*argoScenario).newRoot},
		{"cycle", (*argoScenario).cycle},
	})
}

// rootChart is the start of a source whose chart is one template.
func (s *argoScenario) rootChart(template string) string {
	repository := gitRepository(s.t, map[string]string{
		"root/Chart.yaml": "{apiVersion: v2, name: root, version: 1.0.0}", "root/templates/all.yaml": template,
	})
	return fmt.Sprintf("repoURL: %q, path: root", repository)
}

// handingOn is the spec of a child that gets one entry of its root's values.
func (s *argoScenario) handingOn(entry string) string {
	return argoSpec("default", fmt.Sprintf("source: {%s, helm: {valuesObject: {{ toJson .Values.%s }} }}", s.classicChart(), entry), prunesInBackground)
}

func (s *argoScenario) alteredChild() {
	config := func(child, member string) string {
		return publishedValues("tree", fmt.Sprintf(`child = { hooks = [], %s }, member = { hooks = [], %s }, sibling = { pin = "x" }`, child, member), untilHealthy)
	}
	s.terraform.Apply(config(`tag = "1"`, `tag = "1"`))
	chart := s.rootChart(argoApplication("child", s.handingOn("child")) + argoApplication("sibling", s.handingOn("sibling")) +
		argoApplicationSet("member", s.handingOn("member")))
	s.Submit(s.t, "", argoApplication("tree", strings.Replace(s.readingByGit("tree"), s.classicChart(), chart, 1)))
	s.has("1", "child", "member")
	s.reports("sibling", "schema")

	s.quietly(s.terraform.Apply(config(`tag = "2"`, `tag = "2"`)))
	s.hasNow("2", "child", "member")

	// The second apply writes nothing, and the third alters only another child.
	for _, member := range []string{"2", "2", "3"} {
		output := s.applyFails(config(`tag = "3", pin = "x"`, fmt.Sprintf("tag = %q", member)))
		testenv.Contains(s.t, output, "Error: Application argocd/child: failed", "does not render")
		lacksAll(s.t, afterPlan(output), "argocd/sibling")
	}
	testenv.Contains(s.t, s.applyFails(config(`tag = "4"`, `tag = "4", pin = "x"`)), "Error: Application argocd/member: failed")
	s.quietly(s.terraform.Apply(config(`tag = "5"`, `tag = "5"`)))
	s.hasNow("5", "child", "member")
	s.terraform.Converged()

	status, err := s.helmbridge("status", "configmap/tree")
	testenv.Contains(s.t, fmt.Sprint(status, err), "argocd/child default child deployed", "argocd/sibling default child failed", "exit status 1")
}

func (s *argoScenario) newRoot() {
	s.asAdministrator()
	child := func(name, values string) string {
		return argoApplication(name, argoSpec("default", fmt.Sprintf("source: {%s, helm: {values: %q}}", s.classicChart(), values), syncAuto))
	}
	inner := gitRepository(s.t, map[string]string{"apps/all.yaml": child("addon-deep", "{tag: deep, deployments: [{name: web}]}")})
	middle := argoApplication("middle", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: apps}", inner), syncAuto))
	root := fmt.Sprintf(`resource "helmbridge_application" "root" {
		name = "root"
		destination = { namespace = "argocd" }
		repository = %q
		path = "apps"
		spec = { syncPolicy = { automated = {} } }
		wait_for = "synced"
	}
	`, gitRepository(s.t, map[string]string{"apps/all.yaml": middle + child("addon-flat", "tag: flat")}))
	s.quietly(s.terraform.Apply(root))
	s.hasNow("deep", "addon-deep")
	s.hasNow("flat", "addon-flat")

	wait := func(patterns, more string) string {
		return root + fmt.Sprintf("resource \"helmbridge_wait\" \"addons\" {\n applications = [%s]\n %s\n}", patterns, more)
	}
	testenv.Contains(s.t, s.applyFails(wait(`"argocd/root", "argocd/typo-*"`, "timeout = 5")),
		"argocd/addon-deep: progressing", "argocd/typo-*: unconfirmed", "no Application matches it")
	s.finishDeployment("addon-deep-web", true)
	s.quietly(s.terraform.Apply(wait(`"root", "argocd/addon-*"`, "")))
	s.terraform.Converged()
}

// cycle has a root that deploys itself, and a child that deploys the root.
func (s *argoScenario) cycle() {
	served := argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: .}", s.server.Repository("default", "cycle")), "{automated: {}}")
	leaf := argoSpec("default", fmt.Sprintf("source: {%s, helm: {values: 'tag: TAG'}}", s.classicChart()), syncAuto)
	back := gitRepository(s.t, map[string]string{"apps/all.yaml": argoApplication("cycle", served)})
	manifests := argoApplication("cycle", served) + argoApplication("leaf", leaf) +
		argoApplication("back", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: apps}", back), syncManual))
	config := func(tag string) string {
		return fmt.Sprintf("resource \"helmbridge_config_map\" \"cycle\" {\n name = \"cycle\"\n"+
			" argocd_projects = [\"default\"]\n data = { \"all.yaml\" = %q }\n %s\n}",
			strings.Replace(manifests, "TAG", tag, 1), untilHealthy)
	}
	s.terraform.Apply(config("first"))
	s.Submit(s.t, "", argoApplication("cycle", served))
	s.has("first", "leaf")
	s.quietly(s.terraform.Apply(config("second")))
	s.hasNow("second", "leaf")
	status, _ := s.helmbridge("status", "configmap/cycle")
	if strings.Count(testenv.Unwrap(status), "configmap/cycle argocd/") != 3 {
		s.t.Errorf("status does not list the three Applications once each:\n%s", status)
	}
}
