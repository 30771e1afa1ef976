//go:build argocd

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCD runs against a real Argo CD.
func TestArgoCD(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"parity", (*argoScenario).parity},
		{"refresh", (*argoScenario).refresh},
		{"denied", (*argoScenario).denied},
		{"sops", (*argoScenario).sops},
		{"native", (*argoScenario).native},
		{"rebuilt", (*argoScenario).rebuilt},
		{"no-git", (*argoScenario).noGit},
		{"cluster-values", (*argoScenario).clusterValues},
	})
}

func (s *argoScenario) parity() {
	const text = "{tag: same, probe: {http: null}, id: 123456789012, country: NO, list: [{a: 1}], price: $5}"
	inline := pluginSource(s.classicChart(), fmt.Sprintf("- inline: %q", text), "")
	s.Submit(s.t, "", argoApplication("by-plugin", argoSpec("default", "source: "+inline, syncAuto))+
		argoApplication("by-helm", argoSpec("default", fmt.Sprintf("source: {%s, helm: {values: %q}}", s.classicChart(), text), syncAuto)))
	s.deployed("by-plugin", "same")
	s.deployed("by-helm", "same")
	if plugin, helm := s.live("by-plugin").Data, s.live("by-helm").Data; !maps.Equal(plugin, helm) {
		s.t.Errorf("the plugin deployed\n%v\nbut Helm\n%v", plugin, helm)
	}
	objects := func(name string) string {
		return strings.ReplaceAll(fmt.Sprint(testenv.Field(s.apps.Get(name), "status.resources")), name, "")
	}
	if objects("by-plugin") != objects("by-helm") {
		s.t.Errorf("the plugin gave %s, but Helm %s", objects("by-plugin"), objects("by-helm"))
	}
}

func (s *argoScenario) refresh() {
	const sources = "- configMap: {name: refresh}\n"
	classic := pluginSource(s.classicChart(), sources, "")
	one := "source: " + classic
	several := fmt.Sprintf("sources: [{repoURL: %q, ref: values}, %s]", s.git, classic)
	oci := pluginSource(fmt.Sprintf("repoURL: %q, chart: podinfo, targetRevision: 6.7.1", s.registry), sources, "")
	git := pluginSource(fmt.Sprintf("repoURL: %q, path: charts/app", s.git), sources+"- file: ../../env/prod.yaml", "")
	manifests := map[string]string{}
	for name, spec := range map[string]string{
		"classic": argoSpec("default", one, syncAuto),
		"healing": argoSpec("default", one, syncHeal),
		"several": argoSpec("default", several, syncAuto),
		"oci":     argoSpec("default", "source: "+oci, syncAuto),
		"git":     argoSpec("default", "source: "+git, syncAuto),
	} {
		manifests[name] = argoApplication(name, spec)
	}
	manifests["set"] = argoApplicationSet("set", argoSpec("default", one, syncAuto))
	manifests["set-healing"] = argoApplicationSet("set-healing", argoSpec("default", one, syncHeal))
	children := gitRepository(s.t, map[string]string{"apps/all.yaml": argoApplication("child", argoSpec("default", one, syncAuto)) +
		argoApplicationSet("child-set", argoSpec("default", one, syncAuto)) +
		argoApplication("child-several", argoSpec("default", several, syncHeal)) +
		argoApplication("child-env", argoSpec("default", "source: "+pluginSource(s.classicChart(), sources, "env: [{name: A, value: b}]"), syncAuto))})
	automated := append(slices.Collect(maps.Keys(manifests)), "child", "child-set", "child-several", "child-env")
	manifests["parent"] = argoApplication("parent", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: apps}", children), syncHeal))
	manifests["manual"] = argoApplication("manual", argoSpec("default", one, syncManual))
	manifests["set-manual"] = argoApplicationSet("set-manual", argoSpec("default", one, syncManual))
	manual := []string{"manual", "set-manual"}

	s.terraform.Apply(publishedTag("refresh", "1"))
	s.Submit(s.t, "", strings.Join(slices.Collect(maps.Values(manifests)), ""))
	for _, name := range manual {
		s.await(name, "is compared", func() bool { return s.is(name, "OutOfSync") })
		s.syncByHand(name, "{}")
	}
	for _, name := range slices.Concat(automated, manual) {
		s.deployed(name, "1")
	}
	testenv.Contains(s.t, s.live("git").Data["values"], `"fromGit":true`)
	for _, step := range []struct{ tag, manual string }{{"2", "OutOfSync"}, {"1", "Synced"}} {
		s.warnsOnce(s.terraform.Apply(publishedTag("refresh", step.tag)), "argocd/manual and 1 more: waits for a person")
		for _, name := range automated {
			s.deployed(name, step.tag)
		}
		for _, name := range manual {
			s.await(name, "is "+step.manual, func() bool { return s.is(name, step.manual) })
			if tag := s.live(name).Data["tag"]; tag != "1" {
				s.t.Errorf("%s was synced to %s", name, tag)
			}
		}
		s.terraform.Converged()
	}
	s.await("parent", "stays Synced", func() bool { return s.is("parent", "Synced") })

	// Another project's grant is no change for these.
	last := func() string { return fmt.Sprint(testenv.Field(s.apps.Get("classic"), "status.operationState")) }
	before := last()
	s.terraform.Apply(publishedTag("refresh", "1", "other"))
	if after := last(); after != before {
		s.t.Errorf("the last sync was\n%s\nand is now\n%s", before, after)
	}
}

func (s *argoScenario) denied() {
	s.terraform.Apply(publishedTag("denied", "CANARY"))
	source := pluginSource(s.classicChart(), "- {configMap: {name: denied}, optional: true}", "")
	s.Submit(s.t, "", argoApplication("denied", argoSpec("other", "source: "+source, syncAuto)))
	s.reports("denied", "is not granted to the project")
	if s.live("denied").Name != "" {
		s.t.Error("a denied project deployed")
	}
	s.terraform.Apply(publishedTag("denied", "CANARY", "other"))
	s.deployed("denied", "CANARY")
	s.terraform.OK("destroy", "-auto-approve")
	s.deployed("denied", "none")
}

func (s *argoScenario) sops() {
	publish := func(file string) string {
		return s.terraform.Apply(fmt.Sprintf(`resource "helmbridge_config_map" "sealed" {
			name = "sealed"
			argocd_projects = ["default"]
			values = file(%q)
		}`, testenv.Encrypted(file)))
	}
	publish("age.yaml")
	spec := argoSpec("default", "source: "+pluginSource(s.classicChart(), "- {configMap: {name: sealed}, decrypt: sops}", ""), syncHeal)
	s.Submit(s.t, "", argoApplication("sealed", spec)+argoApplicationSet("sealed-set", spec))
	before := map[string]string{}
	for _, name := range []string{"sealed", "sealed-set"} {
		s.deployed(name, "none")
		testenv.Contains(s.t, s.live(name).Data["values"], "CANARY-sops-7f3a9c")
		before[name] = s.live(name).ResourceVersion
	}
	// Only the project "other" has this file's key.
	testenv.Contains(s.t, publish("age2.yaml"), "does not render", "sealed-set", "only the keys of the project")
	s.reports("sealed", "only the keys of the project")
	for name, version := range before {
		if s.live(name).ResourceVersion != version {
			s.t.Errorf("%s changed to %v", name, s.live(name).Data)
		}
	}
	s.quietly(publish("age-changed.yaml"))
	for name := range before {
		s.await(name, "has the new password", func() bool { return strings.Contains(s.live(name).Data["values"], "CANARY-sops-rotated") })
	}
}

func (s *argoScenario) native() {
	s.asAdministrator()
	config := func(delivery, tag, more string) string {
		return publishedTag("native", tag) + fmt.Sprintf(`resource "helmbridge_application" "app" {
			name = "native"
			destination = { namespace = "default" }
			repository = "oci://%s"
			chart = "podinfo"
			version = "6.7.1"
			delivery = %q
			values_sources = [helmbridge_config_map.tag.ref, { inline = { probe = { http = null }, hooks = ["pre-delete", "post-delete"] } }]
			spec = { ignoreDifferences = [], syncPolicy = { automated = { prune = false }, retry = { limit = 0 }, syncOptions = [] } }
			wait = true
			%s
		}`, s.registry, delivery, more)
	}
	for i, delivery := range []string{"native", "native", "plugin", "native"} {
		tag := fmt.Sprint(i)
		s.terraform.Apply(config(delivery, tag, ""))
		if data := s.live("native").Data; data["tag"] != tag || !strings.Contains(data["values"], `"probe":{"delay":5}`) {
			s.t.Errorf("after waiting for %s by %s, the workload has %v", tag, delivery, data)
		}
		s.terraform.Converged()
	}
	breaksSchema := strings.Replace(config("native", "3", ""), "probe =", `pin = "x", probe =`, 1)
	badName := config("native", "3", `release_name = "a..b"`)
	lostObject := config("plugin", "3", `extra_manifests = ["{apiVersion: v1, kind: ConfigMap, metadata: {name: lost, namespace: absent}}"]`)
	for broken, message := range map[string]string{
		breaksSchema: "the specifications of the schema",
		badName:      "Error: Application argocd/native: failed",
		lostObject:   "ConfigMap absent/lost: not found",
	} {
		s.terraform.Write("main.tf", broken)
		testenv.Contains(s.t, s.terraform.Fails("apply", "-auto-approve"), message)
	}
	s.terraform.Apply(config("native", "4", ""))
	s.terraform.OK("destroy", "-auto-approve")
	if ran := s.live("native-pre-delete").Name + s.live("native-post-delete").Name; ran != "" {
		s.t.Errorf("destroy ran the hooks %s", ran)
	}
	if live := s.live("native"); s.apps.Get("native").GetName() != "" || live.Data["tag"] != "4" || live.DeletionTimestamp != nil {
		s.t.Errorf("destroy left the Application, or took the workload: %v", live)
	}
}

// rebuilt makes an Application again with the very source whose render Argo CD has cached.
func (s *argoScenario) rebuilt() {
	s.asAdministrator()
	for _, tag := range []string{"1", "2"} {
		s.terraform.Apply(publishedTag("rebuilt", tag) + fmt.Sprintf(`resource "helmbridge_application" "app" {
			name = "rebuilt"
			destination = { namespace = "default" }
			repository = %q
			path = "charts/app"
			values_sources = [{ config_map = { name = helmbridge_config_map.tag.name } }, { file = "secrets:///env/secret.yaml" }]
			spec = { syncPolicy = { automated = {} } }
			wait = true
		}`, s.git))
		testenv.Contains(s.t, s.live("rebuilt").Data["values"], fmt.Sprintf(`"tag":%q`, tag), "CANARY-sops")
		s.terraform.Converged()
		s.terraform.OK("destroy", "-auto-approve")
	}
}

func (s *argoScenario) noGit() {
	s.asAdministrator()
	s.terraform.Write("versions.tf", "")
	for _, message := range []string{"first", "second", "first"} {
		s.terraform.Write("terraform.tfvars", fmt.Sprintf("repository = %q\nmessage = %q\n", s.classic, message))
		s.quietly(s.terraform.Apply(shippedExample(s.t, "argocd-no-git/main.tf")))
		testenv.Contains(s.t, s.live("podinfo").Data["values"], `"replicaCount":2`, message)
		s.terraform.Converged()
	}
	s.terraform.OK("destroy", "-auto-approve")
	if s.live("podinfo").Name != "" {
		s.t.Error("delete_workloads left the workload")
	}
}

func (s *argoScenario) clusterValues() {
	s.asAdministrator()
	s.terraform.Write("versions.tf", "")
	set := shippedExample(s.t, "argocd-applicationset/applicationset.yaml")
	s.Submit(s.t, "", strings.Replace(set, "https://stefanprodan.github.io/podinfo", s.classic, 1))
	for _, message := range []string{"first", "it's {{ .name }}: no", "first"} {
		s.terraform.Write("terraform.tfvars", fmt.Sprintf("message = %q\n", message))
		s.terraform.Apply(shippedExample(s.t, "argocd-applicationset/main.tf"))
		s.await("podinfo-in-cluster", "has "+message, func() bool {
			return strings.Contains(s.live("podinfo-in-cluster").Data["values"], fmt.Sprintf(`"replicaCount":2,"tag":"none","ui":{"message":%q}`, message))
		})
		s.terraform.Converged()
	}
	s.terraform.OK("destroy", "-auto-approve")
	sets := s.Dynamic.Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applicationsets"}).Namespace("argocd")
	testenv.Eventually(s.t, "the ApplicationSet stops", func() bool {
		set := testenv.Must(sets.Get(s.t.Context(), "podinfo", metav1.GetOptions{}))(s.t)
		return strings.Contains(fmt.Sprint(testenv.Field(set, "status.conditions")), "no podinfo values on the cluster in-cluster")
	})
	testenv.Contains(s.t, fmt.Sprint(testenv.Field(s.apps.Get("podinfo-in-cluster"), "spec.source.helm.values")), "first")
}
