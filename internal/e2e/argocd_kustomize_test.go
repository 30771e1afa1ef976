//go:build argocd

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func TestArgoCDKustomize(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{{"private-overlay", (*argoScenario).privateOverlay}})
}

func (s *argoScenario) privateOverlay() {
	git := serveChartInGit(s.t, chartserver.Options{Username: "bot", Password: "overlay-password"}, map[string]string{
		"shop/base/kustomization.yaml":          "resources: [all.yaml]",
		"shop/overlays/prod/kustomization.yaml": "resources: [../../base]",
		"shop/base/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {DATABASE_HOST: none}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {selector: {matchLabels: {app: shop}},
 template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: shop, image: "shop:1"}]}}}}`,
	})
	address := git.URL + "/team/apps.git"
	s.Submit(s.t, "argocd", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: gitops, labels: {argocd.argoproj.io/secret-type: repository}},
 stringData: {url: %q, username: bot, password: overlay-password}}`, address))
	deploys := func(image, host string) {
		s.t.Helper()
		testenv.Eventually(s.t, "shop runs "+image, func() bool {
			d, err := s.Client.AppsV1().Deployments("default").Get(s.t.Context(), "shop", metav1.GetOptions{})
			return err == nil && d.Spec.Template.Spec.Containers[0].Image == image && s.live("shop").Data["DATABASE_HOST"] == host
		})
	}
	main := shippedExample(s.t, "kustomize/main.tf")
	s.quietly(s.terraform.Apply(main))
	addresses := strings.NewReplacer(exampleGit, address, exampleServer, s.server.URL)
	s.Submit(s.t, "", addresses.Replace(shippedExample(s.t, "kustomize/applicationset.yaml")))
	deploys("registry-1.example/shop:1", "db-1.example")

	// The host has what YAML would take for syntax.
	changed := strings.NewReplacer("registry-1", "registry-2", "db-1.example", `db-2, \"b\": [c]`).Replace(main)
	plan := savedPlan(s.t, s.terraform, changed)
	text, err := s.helmbridge("diff", "--plan", plan)
	testenv.Check(s.t, err)
	testenv.Contains(s.t, text, "argocd/shop: changes", "spec.source.kustomize.images", "shop=registry-1.example/shop", "shop=registry-2.example/shop")
	_, err = s.helmbridge("diff", "--plan", plan, "--enforce")
	testenv.Contains(s.t, fmt.Sprint(err), "argocd/shop may stop rendering")

	s.configure(`preview = "enforce"`)
	testenv.Contains(s.t, s.applyFails(changed), "argocd/shop", "spec.source.kustomize.images", "preview_except")
	s.configure("")
	s.quietly(s.terraform.Apply(changed))
	deploys("registry-2.example/shop:1", `db-2, "b": [c]`)
}
