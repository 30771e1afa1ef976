//go:build argocd

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// collectGarbage finishes the foreground deletions of a root's tree until stop is called. Kubernetes' garbage collector does not run here.
func (s *argoScenario) collectGarbage() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	for resource, namespace := range map[schema.GroupVersionResource]string{
		corev1.SchemeGroupVersion.WithResource("services"): "default", argocd.ApplicationSets: "argocd", argocd.Applications: "argocd",
	} {
		api := s.Dynamic.Resource(resource).Namespace(namespace)
		running.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				list, err := api.List(ctx, metav1.ListOptions{})
				for i := 0; err == nil && i < len(list.Items); i++ {
					if o := &list.Items[i]; slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) {
						o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == metav1.FinalizerDeleteDependents }))
						_, _ = api.Update(ctx, o, metav1.UpdateOptions{})
					}
				}
			}, 500*time.Millisecond)
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// exampleSet is the ApplicationSet of examples/tenants, with pairs of old and new text.
func (s *argoScenario) exampleSet(edits ...string) string {
	edited := strings.NewReplacer(edits...).Replace(shippedExample(s.t, "tenants/applicationset.yaml"))
	return strings.NewReplacer(exampleServer, s.server.URL, exampleCharts, s.classic).Replace(edited)
}

func (s *argoScenario) hasHostNow(app, host string) {
	s.t.Helper()
	testenv.Contains(s.t, s.live(app).Data["values"], `"host":"`+host+`"`)
}

// goneAfterHook checks that an Application and its workload are gone, and that its delete hook has run.
func (s *argoScenario) goneAfterHook(app string) {
	s.t.Helper()
	if s.apps.Get(app).GetName() != "" || s.live(app).Name != "" || s.live(app+"-post-delete").Name == "" {
		s.t.Errorf("%s is %v, with the workload %q and the hook %q", app, s.apps.Get(app).Object, s.live(app).Name, s.live(app+"-post-delete").Name)
	}
}

func (s *argoScenario) stays(apps ...string) {
	s.t.Helper()
	for _, name := range apps {
		if app := s.apps.Get(name); app.GetName() == "" || app.GetDeletionTimestamp() != nil {
			s.t.Fatalf("%s was deleted", name)
		}
	}
}

func (s *argoScenario) unpublished(name string) {
	s.t.Helper()
	if _, err := s.Client.CoreV1().ConfigMaps("helm-values").Get(s.t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		s.t.Errorf("the ConfigMap %s is left (%v)", name, err)
	}
}

// tenantsRecipe follows examples/tenants from nothing to its destroy.
func (s *argoScenario) tenantsRecipe() {
	defer s.collectGarbage()()
	s.asAdministrator()
	git := gitRepository(s.t, map[string]string{"tenants/set.yaml": s.exampleSet()})
	main := strings.NewReplacer(exampleGit, git, "chart = {", `chart = { hooks = ["post-delete"],`).Replace(shippedExample(s.t, "tenants/main.tf"))

	s.terraform.Write("terraform.tfvars", `tenants = { a = { database_host = "a1" }, b = { database_host = "b1" }, c = { database_host = "c1" } }`)
	s.quietly(afterPlan(s.terraform.Apply(main)))
	for _, name := range []string{"a", "b", "c"} {
		s.hasHostNow("shop-"+name, name+"1")
	}

	s.terraform.Write("terraform.tfvars", `tenants = { a = { database_host = "a2" }, c = { database_host = "c1" }, d = { database_host = "d1" } }`)
	s.quietly(afterPlan(s.terraform.Apply(main)))
	s.hasHostNow("shop-a", "a2")
	s.hasHostNow("shop-d", "d1")
	s.goneAfterHook("shop-b")
	if syncs := s.syncs("shop-c"); syncs != 1 {
		s.t.Errorf("the untouched tenant has synced %d times", syncs)
	}
	s.terraform.Converged()

	s.quietly(afterPlan(s.terraform.OK("destroy", "-auto-approve")))
	for _, name := range []string{"shop-a", "shop-c", "shop-d"} {
		s.goneAfterHook(name)
	}
	s.unpublished("tenants")
}

// tenantEntries has one shared entry of an object for each item of a map from keys to values.
func tenantEntries(object, entries string, more ...string) string {
	return fmt.Sprintf(`resource "helmbridge_config_map" "tenant" {
		for_each        = { %s }
		name            = %q
		key             = each.key
		shared          = true
		argocd_projects = ["default"]
		values          = each.value
		wait_for        = "synced"
		%s
	}
	`, entries, object, strings.Join(more, "\n"))
}

func tenantEntry(key, name, host string) string {
	return fmt.Sprintf(`%q = { name = %q, chart = { hooks = [], host = %q } },`, key, name, host)
}

const mayDelete = "delete_applications = true"

// submitSet creates the example's set for another object, whose name its Applications bear. They have no finalizer, and so go at once.
func (s *argoScenario) submitSet(object string, edits ...string) {
	s.Submit(s.t, "", s.exampleSet(append(edits, "name: tenants", "name: "+object, "tenants.git", object+".git", "shop-", object+"-",
		"  goTemplate: true", "  goTemplate: true\n  syncPolicy: {preserveResourcesOnDeletion: true}")...))
}

func (s *argoScenario) patchSet(name, spec string) {
	sets := s.Dynamic.Resource(argocd.ApplicationSets).Namespace("argocd")
	testenv.Must(sets.Patch(s.t.Context(), name, types.MergePatchType, []byte(`{"spec": `+spec+`}`), metav1.PatchOptions{}))(s.t)
}

func (s *argoScenario) planFails(main string, phrases ...string) {
	s.t.Helper()
	s.terraform.Write("main.tf", main)
	testenv.Contains(s.t, s.terraform.Fails("plan"), phrases...)
}

// setTraps runs with the manual's Role, which cannot list ApplicationSets.
func (s *argoScenario) setTraps() {
	s.submitSet("traps")
	s.configure(`preview = "off"`)
	a, b := tenantEntry("a.yaml", "a", "1"), tenantEntry("b.yaml", "b", "1")
	s.quietly(s.terraform.Apply(tenantEntries("traps", a+b)))
	s.hasHostNow("traps-a", "1")

	// No file would match, or a name changes inside its key.
	s.planFails(tenantEntries("traps", tenantEntry("a.json", "a", "1")+b), "would delete argocd/traps-a", "delete_applications")
	s.planFails(tenantEntries("traps", tenantEntry("a.yaml", "z", "1")+b), "would delete argocd/traps-a", "delete_applications")
	s.planFails(tenantEntries("traps", tenantEntry("a.yaml", "b", "1")+b, mayDelete), "the key a.yaml and the key b.yaml", "the same name")

	// A name that only the apply knows is refused before the write.
	late := strings.Replace(a, `name = "a"`, "name = terraform_data.name.output", 1)
	output := s.applyFails(tenantEntries("traps", late+b) + `resource "terraform_data" "name" { input = "z" }`)
	testenv.Contains(s.t, afterPlan(output), "terraform_data.name: Creation complete", "Error: ", "would delete argocd/traps-a")
	s.stays("traps-a", "traps-b")

	// A broken entry leaves the refresh annotation and an error on the set, which must not stand for the next commit.
	output = afterPlan(s.applyFails(tenantEntries("traps", `"a.yaml" = { chart = { host = "CANARY" } },`+b)))
	testenv.Contains(s.t, output, "the key a.yaml", `"name"`)
	lacksAll(s.t, output, "CANARY", `tenant["b.yaml"]`)
	a = tenantEntry("a.yaml", "a", "2")
	s.quietly(s.terraform.Apply(tenantEntries("traps", a+b, mayDelete)))
	s.hasHostNow("traps-a", "2")

	// The first entry of a lost object would delete the others.
	testenv.Check(s.t, s.Client.CoreV1().ConfigMaps("helm-values").Delete(s.t.Context(), "traps", metav1.DeleteOptions{}))
	testenv.Contains(s.t, s.applyFails(tenantEntries("traps", a+b, mayDelete)), "applicationsSync: create-update")
	s.unpublished("traps")
	s.patchSet("traps", `{"syncPolicy": {"applicationsSync": "create-update"}}`)
	s.terraform.Apply(tenantEntries("traps", a+b, mayDelete))
	s.stays("traps-a", "traps-b")

	// Neither a deletion nor an update that the set rules out is awaited.
	s.patchSet("traps", `{"ignoreApplicationDifferences": [{"jsonPointers": ["/spec/source/helm"]}]}`)
	s.terraform.Apply(tenantEntries("traps", tenantEntry("a.yaml", "a", "4")+b, mayDelete))
	s.hasHostNow("traps-a", "2")
	s.patchSet("traps", `{"syncPolicy": {"applicationsSync": "create-only"}, "ignoreApplicationDifferences": null}`)
	s.terraform.Apply(tenantEntries("traps", tenantEntry("a.yaml", "a", "3"), mayDelete))
	s.stays("traps-a", "traps-b")
	s.hasHostNow("traps-a", "2")
}

// setWithClusters has a generator that the plan cannot evaluate.
func (s *argoScenario) setWithClusters() {
	s.submitSet("sites", "    - git:\n", "    - matrix:\n       generators:\n       - clusters: {}\n       - git:\n",
		"        repoURL: "+exampleServer, "           repoURL: "+exampleServer, "        revision:", "           revision:", "        files:", "           files:",
		"{{ .name }}", "{{ .tenant }}")
	entries := func(entries string, more ...string) string {
		return tenantEntries("sites", strings.ReplaceAll(entries, "name =", "tenant ="), more...)
	}
	b := tenantEntry("b.yaml", "b", "1")
	s.quietly(afterPlan(s.terraform.Apply(entries(tenantEntry("a.yaml", "a", "1") + b))))
	s.planFails(entries(tenantEntry("a.yaml", "z", "1")+b), "could delete some of argocd/sites-a", "delete_applications")

	s.quietly(afterPlan(s.terraform.Apply(entries(tenantEntry("a.yaml", "a", "2") + strings.ReplaceAll(b, `"1"`, `"2"`)))))
	s.hasHostNow("sites-a", "2")
	s.quietly(afterPlan(s.terraform.Apply(entries(tenantEntry("a.yaml", "z", "2")+strings.ReplaceAll(b, `"1"`, `"2"`), mayDelete))))
	s.hasHostNow("sites-z", "2")
	if s.apps.Get("sites-a").GetName() != "" {
		s.t.Error("the apply returned before the renamed tenant's Application was gone")
	}
}

// hookReadsItsKey has Applications that read their entry as a values file. The recipe is the control.
func (s *argoScenario) hookReadsItsKey() {
	s.submitSet("hooked", "      source:\n", "      sources:\n      - {repoURL: '"+exampleServer+"/default/hooked.git', ref: own}\n      -\n",
		`values: "{{ .chart | toJson }}"`, `valueFiles: ["$own/{{ .path.filename }}"]`)
	const b = `"b.yaml" = { name = "b", hooks = [] },`
	s.terraform.Apply(tenantEntries("hooked", `"a.yaml" = { name = "a", hooks = ["post-delete"] },`+b, mayDelete))
	s.await("hooked-a", "has the finalizer of its hook", func() bool { return len(s.apps.Get("hooked-a").GetFinalizers()) > 0 })
	s.planFails(tenantEntries("hooked", b, mayDelete), "argocd/hooked-a has delete hooks and reads the key a.yaml")
}

const addonService = `{apiVersion: v1, kind: Service, metadata: {name: addon-ingress}, spec: {type: {{ .Values.service.type }}, ports: [{port: 80}]}}`

// addonsRecipe follows examples/addons. The test gives the load balancer its name, as a cloud's controller would.
func (s *argoScenario) addonsRecipe() {
	defer s.collectGarbage()()
	s.asAdministrator()
	charts := gitRepository(s.t, map[string]string{
		"ingress/Chart.yaml": "{apiVersion: v2, name: ingress, version: 1.0.0}", "ingress/templates/service.yaml": addonService,
		"ingress/templates/hook.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: addon-ingress-post-delete, annotations: {helm.sh/hook: post-delete}}}",
	})
	sources := fmt.Sprintf("sources: [{repoURL: %q, path: ingress, helm: {valueFiles: [$infra/values.yaml]}}, {repoURL: %q, ref: infra}]",
		charts, s.server.Repository("default", "ingress"))
	addon := strings.Replace(argoApplication("addon-ingress", argoSpec("default", sources, syncAuto)),
		"namespace: argocd}", "namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}", 1)
	git := gitRepository(s.t, map[string]string{"addons/ingress.yaml": addon})
	s.terraform.Write("versions.tf", shippedExample(s.t, "addons/versions.tf"))
	s.terraform.Write("main.tf", strings.Replace(shippedExample(s.t, "addons/main.tf"), exampleGit, git, 1))
	s.terraform.OK("init")

	var output string
	ended := make(chan error, 1)
	go func() {
		var err error
		output, err = s.terraform.Run(s.t.Context(), "apply", "-auto-approve")
		ended <- err
	}()
	s.await("addon-ingress", "is synced", func() bool { return len(ended) > 0 || s.is("addon-ingress", "Synced") })
	if len(ended) > 0 {
		s.t.Fatalf("the apply did not wait for the load balancer (%v):\n%s", <-ended, output)
	}
	status := []byte(`{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}`)
	testenv.Must(s.Client.CoreV1().Services("default").Patch(s.t.Context(), "addon-ingress", types.MergePatchType, status, metav1.PatchOptions{}, "status"))(s.t)
	testenv.Check(s.t, <-ended)
	s.quietly(afterPlan(output))
	testenv.Contains(s.t, output, `ingress_host = "lb.example"`)

	s.quietly(s.terraform.OK("destroy", "-auto-approve"))
	s.goneAfterHook("addon-ingress")
	s.unpublished("ingress")
}
