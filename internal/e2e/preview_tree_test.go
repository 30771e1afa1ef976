package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestPreviewOfARootsChild(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	testenv.Check(t, p.repo.Publish(testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: root, version: 1.0.0}",
		"templates/child.yaml": fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: child, namespace: %s},
 spec: {project: shop, destination: {namespace: prod}, source: {%s, helm: {valuesObject: {{ toJson .Values.child }} }}}}`, p.namespace, p.chart()),
	}), ""))
	config := func(replicas string) string {
		return sharedWithShop("infra", "{ child = { replicaCount = "+replicas+" } }")
	}
	p.Apply(config("1"))
	p.addApp("root", "shop", byGit(strings.Replace(p.chart(), "chart: web", "chart: root", 1), "infra", "valueFiles: [$infra/values.yaml]"))

	testenv.Contains(t, p.refused("plan", config(`"many"`)), "changes 2 of 2", "NS/child does not render", "To let NS/child through")
	p.argoCD("")
	testenv.Contains(t, p.report(1, config(`"many"`)), "NS/child: stops rendering", "must be of type integer")
	testenv.Contains(t, p.report(0, config("2")), "NS/child: changes @@ Deployment prod/child: changed @@ spec.replicas - 1 + 2")
}

func TestPlanOfADestroyKnowsWhatGoesFirst(t *testing.T) {
	p := newPreviewStage(t, "")
	root := fmt.Sprintf(`
		resource "helmbridge_application" "root" {
		  name             = "root"
		  project          = "shop"
		  destination      = { namespace = %q }
		  repository       = "https://git.example/apps.git"
		  path             = "apps"
		  delete_workloads = true
		  depends_on       = [helmbridge_config_map.infra]
		}`, p.namespace)
	infra := sharedWithShop("infra", `{ logLevel = "info" }`)
	p.Apply(infra + root)
	p.addApp("child", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.apps.Merge("child", "metadata: {finalizers: [post-delete-finalizer.argocd.argoproj.io]}")

	// Until the root deploys it, it is nobody's child.
	const hook = "NS/child stops rendering without it. Its delete hook needs that too"
	testenv.Contains(t, p.expand(p.OK("plan", "-destroy")), hook)
	p.apps.Merge("root", fmt.Sprintf("status: {resources: [{group: argoproj.io, kind: Application, namespace: %s, name: child}]}", p.namespace))
	lacksAll(t, p.OK("plan", "-destroy"), "Warning")
	lacksAll(t, p.plan(""), "Warning")
	text := p.report(0, "")
	testenv.Contains(t, text, "NS/child: changes ! is deleted with its parent")
	lacksAll(t, text, "stops rendering")

	p.Apply(infra + strings.Replace(root, "= true", "= false", 1))
	testenv.Contains(t, p.expand(p.OK("plan", "-destroy")), hook)
}

func TestPreviewOfTenants(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	config := func(tenants string) string {
		return `resource "helmbridge_config_map" "tenant" {
			  for_each            = ` + tenants + `
			  name                = "tenants"
			  key                 = "${each.key}.yaml"
			  shared              = true
			  delete_applications = true
			  argocd_projects     = ["shop"]
			  values              = { name = each.key, replicaCount = each.value }
			}`
	}
	p.Apply(config(`{ one = 1, two = 1 }`))
	// Each tenant also reads its key, so that its removal would look like a loss.
	sources := func(name string) string { return byGit(p.chart(), "tenants", "valueFiles: ['$infra/"+name+".yaml']") }
	p.cluster.Submit(t, p.namespace, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: tenants}, spec: {goTemplate: true,
 generators: [{git: {repoURL: '%s/shop/tenants.git', revision: HEAD, files: [{path: '*.yaml'}]}}],
 template: {metadata: {name: '{{ .name }}'}, spec: {project: shop, destination: {namespace: prod}, %s}}}}`, previewServerURL, sources("{{ .name }}")))
	for _, name := range []string{"one", "two"} {
		p.addApp(name, "shop", sources(name))
		p.apps.Merge(name, "metadata: {ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: tenants, uid: a}]}")
	}

	changed := config(`{ one = 2, three = 1 }`)
	output := p.plan(changed)
	testenv.Contains(t, output, "NS/one ~ Deployment prod/one: spec.replicas", "+ Deployment prod/three is added by", "NS/two is deleted by ApplicationSet")
	lacksAll(t, output, "loses a")
	text := p.report(0, changed)
	testenv.Contains(t, text, "changes 3 of 3", "spec.replicas - 1 + 2", "@@ Deployment prod/three: added @@", "NS/two: changes ! is deleted by")
	lacksAll(t, text, "stops rendering", "not read")
}
