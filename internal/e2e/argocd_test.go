//go:build argocd

package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCD runs against a real Argo CD. Its scenarios take turns, so that they do not disturb the timings.
func TestArgoCD(t *testing.T) {
	if os.Getenv(envArgoCD) == "" || os.Getenv(envArgoCDCRDs) == "" {
		t.Fatalf("set %s to an argocd binary and %s to the folder of its CRDs", envArgoCD, envArgoCDCRDs)
	}
	if rerunIsolated(t) {
		return
	}
	server := startArgoCD(t)
	for _, s := range []struct {
		name string
		run  func(*argoScenario)
	}{
		{"parity", (*argoScenario).parity},
		{"refresh", (*argoScenario).refresh},
		{"timings", (*argoScenario).timings},
		{"denied", (*argoScenario).denied},
		{"sops", (*argoScenario).sops},
		{"native", (*argoScenario).native},
		{"rebuilt", (*argoScenario).rebuilt},
		{"no-git", (*argoScenario).noGit},
		{"cluster-values", (*argoScenario).clusterValues},
	} {
		t.Run(s.name, func(t *testing.T) {
			scenario := &argoScenario{server, t, testenv.NewProject(t), server.Applications(t, "argocd")}
			scenario.terraform.Env = append(scenario.terraform.Env, "KUBE_CONFIG_PATH="+server.Kubeconfig)
			s.run(scenario)
		})
	}
}

type argoScenario struct {
	*argoCD
	t         *testing.T
	terraform *testenv.Project
	apps      testenv.Applications
}

const (
	syncAuto   = "{automated: {prune: true}}"
	syncHeal   = "{automated: {prune: true, selfHeal: true}}"
	syncManual = "{}"
)

func (s *argoScenario) classicChart() string {
	return fmt.Sprintf("repoURL: %q, chart: podinfo, targetRevision: 6.7.1", s.classic)
}

func pluginSource(chart, sources, more string) string {
	return fmt.Sprintf("{%s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}], %s}}", chart, sources, more)
}

func argoSpec(project, source, policy string) string {
	return fmt.Sprintf("{project: %s, destination: {server: 'https://kubernetes.default.svc', namespace: default}, %s, syncPolicy: %s}", project, source, policy)
}

func argoApplication(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s, namespace: argocd}\nspec: %s\n", name, spec)
}

func argoApplicationSet(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: %[1]s, namespace: argocd}\n"+
		"spec: {generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: %[1]s}, spec: %[2]s}}\n", name, spec)
}

func publishedTag(name, tag string, projects ...string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" \"tag\" {\n name = %q\n argocd_projects = [\"%s\"]\n values = { tag = %q }\n}\n",
		name, strings.Join(append(projects, "default"), `", "`), tag)
}

// live returns a deployed ConfigMap, or an empty one.
func (s *argoScenario) live(name string) *corev1.ConfigMap {
	live, err := s.Client.CoreV1().ConfigMaps("default").Get(s.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{}
	}
	testenv.Check(s.t, err)
	return live
}

func (s *argoScenario) await(app, what string, done func() bool) {
	s.t.Helper()
	reached := false
	defer func() {
		if !reached {
			s.t.Logf("%s has the status %v", app, testenv.Field(s.apps.Get(app), "status"))
		}
	}()
	testenv.Eventually(s.t, app+" "+what, done)
	reached = true
}

func (s *argoScenario) is(name, status string) bool {
	app := s.apps.Get(name)
	return testenv.Field(app, "operation") == nil && testenv.Field(app, "status.sync.status") == status
}

// deployed waits for a whole sync of tag, in which the hook came before the workload.
func (s *argoScenario) deployed(name, tag string) {
	s.t.Helper()
	s.await(name, "has deployed "+tag, func() bool {
		return s.live(name).Data["tag"] == tag && s.live(name + "-pre-upgrade").Data["tag"] == tag && s.is(name, "Synced")
	})
	version := func(name string) int { return testenv.Must(strconv.Atoi(s.live(name).ResourceVersion))(s.t) }
	if version(name+"-pre-upgrade") > version(name) {
		s.t.Errorf("%s got %s before its pre-upgrade hook ran", name, tag)
	}
}

func (s *argoScenario) reports(name, message string) {
	s.t.Helper()
	var conditions string
	s.await(name, "reports "+message, func() bool {
		conditions = fmt.Sprint(testenv.Field(s.apps.Get(name), "status.conditions"))
		return strings.Contains(conditions, message)
	})
	if strings.Contains(conditions, "CANARY") {
		s.t.Errorf("a secret shows in %s", conditions)
	}
}

func (s *argoScenario) quietly(output string) {
	s.t.Helper()
	if strings.Contains(output, "Warning") {
		s.t.Error(output)
	}
}

func (s *argoScenario) parity() {
	const text = "{tag: same, probe: {http: null}, id: 123456789012, country: NO, list: [{a: 1}], price: $5}"
	s.Submit(s.t, "", argoApplication("by-plugin", argoSpec("default", "source: "+pluginSource(s.classicChart(), fmt.Sprintf("- inline: %q", text), ""), syncAuto))+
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
	manifests := map[string]string{}
	for name, spec := range map[string]string{
		"classic": argoSpec("default", one, syncAuto),
		"healing": argoSpec("default", one, syncHeal),
		"several": argoSpec("default", several, syncAuto),
		"oci":     argoSpec("default", "source: "+pluginSource(fmt.Sprintf("repoURL: %q, chart: podinfo, targetRevision: 6.7.1", s.registry), sources, ""), syncAuto),
		"git":     argoSpec("default", "source: "+pluginSource(fmt.Sprintf("repoURL: %q, path: charts/app", s.git), sources+"- file: ../../env/prod.yaml", ""), syncAuto),
	} {
		manifests[name] = argoApplication(name, spec)
	}
	manifests["set"] = argoApplicationSet("set", argoSpec("default", one, syncAuto))
	manifests["set-healing"] = argoApplicationSet("set-healing", argoSpec("default", one, syncHeal))
	children := gitRepository(s.t, map[string]string{"apps/all.yaml": argoApplication("child", argoSpec("default", one, syncAuto)) +
		argoApplication("child-several", argoSpec("default", several, syncHeal)) +
		argoApplication("child-env", argoSpec("default", "source: "+pluginSource(s.classicChart(), sources, "env: [{name: A, value: b}]"), syncAuto))})
	automated := append(slices.Collect(maps.Keys(manifests)), "child", "child-several", "child-env")
	manifests["parent"] = argoApplication("parent", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: apps}", children), syncHeal))
	manifests["manual"] = argoApplication("manual", argoSpec("default", one, syncManual))
	manifests["set-manual"] = argoApplicationSet("set-manual", argoSpec("default", one, syncManual))
	manual := []string{"manual", "set-manual"}

	s.terraform.Apply(publishedTag("refresh", "1"))
	s.Submit(s.t, "", strings.Join(slices.Collect(maps.Values(manifests)), ""))
	for _, name := range manual {
		s.await(name, "is compared", func() bool { return s.is(name, "OutOfSync") })
		s.apps.Merge(name, "operation: {sync: {}}")
	}
	for _, name := range slices.Concat(automated, manual) {
		s.deployed(name, "1")
	}
	testenv.Contains(s.t, s.live("git").Data["values"], `"fromGit":true`)
	for _, step := range []struct{ tag, manual string }{{"2", "OutOfSync"}, {"1", "Synced"}} {
		s.quietly(s.terraform.Apply(publishedTag("refresh", step.tag)))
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

	// A change that alters no manifest starts no sync, and leaves the record of the last.
	last := func() string { return fmt.Sprint(testenv.Field(s.apps.Get("set"), "status.operationState")) }
	before := last()
	s.quietly(s.terraform.Apply(publishedTag("refresh", "1", "other")))
	if after := last(); after != before {
		s.t.Errorf("the last sync was\n%s\nand is now\n%s", before, after)
	}
}

func (s *argoScenario) timings() {
	s.logTimes("token", "[]", argoApplication)
	s.logTimes("hard-refresh", "[]", argoApplicationSet)
	s.logTimes("token-and-hook", "[pre-upgrade]", argoApplication)
	s.logTimes("hard-refresh-and-hook", "[pre-upgrade]", argoApplicationSet)
}

// logTimes measures from the write of a ConfigMap until the workload has changed and the Application is Synced.
func (s *argoScenario) logTimes(name, hooks string, manifest func(name, spec string) string) {
	synced := func(tag string) {
		s.await(name, "has "+tag, func() bool { return s.live(name).Data["tag"] == tag && s.is(name, "Synced") })
	}
	s.terraform.Apply(publishedTag(name, "0"))
	sources := fmt.Sprintf("[{configMap: {name: %s}}, {inline: {hooks: %s}}]", name, hooks)
	s.Submit(s.t, "", manifest(name, argoSpec("default", "source: "+pluginSource(s.classicChart(), sources, ""), syncAuto)))
	synced("0")
	var samples []time.Duration
	for i := range 7 {
		tag := fmt.Sprint("sample-", i)
		s.terraform.Write("main.tf", publishedTag(name, tag))
		apply := s.terraform.Command(s.t.Context(), "apply", "-auto-approve")
		testenv.Check(s.t, apply.Start())
		testenv.Eventually(s.t, "the ConfigMap is written", func() bool {
			return strings.Contains(testenv.Must(s.Client.CoreV1().ConfigMaps("helm-values").Get(s.t.Context(), name, metav1.GetOptions{}))(s.t).Data["values.yaml"], tag)
		})
		written := time.Now()
		synced(tag)
		samples = append(samples, time.Since(written).Round(10*time.Millisecond))
		testenv.Check(s.t, apply.Wait())
	}
	slices.Sort(samples)
	s.t.Logf("%s, from the write to Synced: %v", name, samples)
}

func (s *argoScenario) denied() {
	s.terraform.Apply(publishedTag("denied", "CANARY"))
	s.Submit(s.t, "", argoApplication("denied", argoSpec("other", "source: "+pluginSource(s.classicChart(), "- {configMap: {name: denied}, optional: true}", ""), syncAuto)))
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
		return s.terraform.Apply(fmt.Sprintf("resource \"helmbridge_config_map\" \"sealed\" {\n name = \"sealed\"\n argocd_projects = [\"default\"]\n values = file(%q)\n}", testenv.Encrypted(file)))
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
	testenv.Contains(s.t, publish("age2.yaml"), "Argo CD was not refreshed", "sealed-set", "only the keys of the project")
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
	for broken, message := range map[string]string{
		strings.Replace(config("native", "3", ""), "probe =", `pin = "x", probe =`, 1):                                              "ComparisonError",
		config("native", "3", `release_name = "a..b"`):                                                                              "The Application did not sync",
		config("plugin", "3", `extra_manifests = ["{apiVersion: v1, kind: ConfigMap, metadata: {name: lost, namespace: absent}}"]`): `namespaces "absent" not found`,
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
	s.terraform.Write("versions.tf", "")
	s.Submit(s.t, "", strings.Replace(shippedExample(s.t, "argocd-applicationset/applicationset.yaml"), "https://stefanprodan.github.io/podinfo", s.classic, 1))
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
