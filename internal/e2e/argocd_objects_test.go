//go:build argocd

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDObjects has the arguments by which an object goes back, or lets Applications go.
func TestArgoCDObjects(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"back", (*argoScenario).goBackUnderARoot},
		{"override", (*argoScenario).allowAnOverride},
		{"tenants", (*argoScenario).deleteTenants},
		{"descendants", (*argoScenario).destroyARoot},
	})
}

// inBackground makes Argo CD delete an Application's objects without a garbage collector.
const inBackground = "resources-finalizer.argocd.argoproj.io/background"

func (s *argoScenario) goBackUnderARoot() {
	s.terraform.Apply(tagged("back", "1"))
	repository := gitRepository(s.t, map[string]string{"apps/child.yaml": argoApplication("back", s.readingByGit("back"))})
	s.Submit(s.t, "", argoApplication("back-root", argoSpec("default", fmt.Sprintf("source: {repoURL: %q, path: apps}", repository), syncHeal)))
	s.has("1", "back")

	// The chart's schema refuses this pin.
	output := s.applyFails(publishedValues("back", `tag = "2", hooks = [], pin = "letters"`, untilSynced, "atomic = true"))
	testenv.Contains(s.t, output, "argocd/back: failed", "back is rolled back", "and the Applications have reached")
	if !s.is("back", "Synced") || s.live("back").Data["tag"] != "1" {
		s.t.Errorf("after atomic the Application is %v", s.apps.Get("back"))
	}

	s.terraform.Apply(tagged("back", "3", untilSynced))
	testenv.Contains(s.t, testenv.Must(s.helmbridge("rollback", "configmap/back"))(s.t), "content of revision 3", "argocd/back deployed")
	if tag := s.live("back").Data["tag"]; tag != "1" {
		s.t.Errorf("the rollback returned while the workload has %q", tag)
	}
	s.syncByHand("back-root", "{}")
	s.await("back-root", "has synced again", func() bool { return s.is("back-root", "Synced") })
	s.has("1", "back")
	testenv.Contains(s.t, s.terraform.OK("plan"), `"1" -> "3"`)
	testenv.Contains(s.t, testenv.Must(s.helmbridge("history", "configmap/back"))(s.t),
		"cause rollback to revision 3", "cause atomic: rolled back", "by system:serviceaccount:default:terraform (as helmbridge claims)")
}

func (s *argoScenario) allowAnOverride() {
	s.terraform.Apply(tagged("meant", "1"))
	s.Submit(s.t, "", strings.Replace(argoApplication("meant", s.readingByGit("meant")), "helm: {", "helm: {valuesObject: {tag: own}, ", 1))
	s.has("own", "meant")
	testenv.Contains(s.t, s.applyFails(tagged("meant", "2", untilSynced)), "overridden")
	testenv.Contains(s.t, testenv.Must(s.helmbridge("status", "configmap/meant"))(s.t), "overridden")
	for _, tag := range []string{"2", "3"} {
		s.quietly(s.terraform.Apply(tagged("meant", tag, untilSynced, `allow_overridden = ["tag"]`)))
	}
	if status := testenv.Must(s.helmbridge("status", "configmap/meant"))(s.t); strings.Contains(status, "overridden") {
		s.t.Errorf("status says\n%s", status)
	}
}

func (s *argoScenario) deleteTenants() {
	tenants := func(names, more string) string {
		return fmt.Sprintf(`resource "helmbridge_config_map" "tenant" {
			  for_each        = { %s }
			  name            = "renters"
			  key             = "${each.key}.yaml"
			  shared          = true
			  argocd_projects = ["default"]
			  values          = { name = each.value }
			  %s
			}`, names, more)
	}
	const both, allowed = `a = "renter-a", b = "renter-b"`, "delete_applications = true\n"
	s.terraform.Apply(tenants(both, ""))
	source := fmt.Sprintf("source: {%s, helm: {values: '{tag: t, hooks: [post-delete]}'}}", s.classicChart())
	s.Submit(s.t, "argocd", fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: renters}, spec: {goTemplate: true,
		generators: [{git: {repoURL: %q, revision: HEAD, files: [{path: '*.yaml'}]}}], template: {metadata: {name: '{{.name}}', finalizers: [%s]}, spec: %s}}}`,
		s.server.Repository("default", "renters"), inBackground, argoSpec("default", source, prunesInBackground)))
	s.has("t", "renter-a", "renter-b")
	exist := func(want string) {
		s.t.Helper()
		var names []string
		for _, app := range testenv.Must(s.apps.API.List(s.t.Context(), metav1.ListOptions{}))(s.t).Items {
			names = append(names, app.GetName())
		}
		if fmt.Sprint(names) != want {
			s.t.Fatalf("the Applications are %v, want %s", names, want)
		}
	}

	for _, refused := range []string{`a = "renter-a"`, `a = "renter-a", b = "renamed"`} {
		s.terraform.Write("main.tf", tenants(refused, ""))
		testenv.Contains(s.t, s.terraform.Fails("plan"), "would delete argocd/renter-b", "delete_applications")
	}
	// A name that the plan does not know is refused before the write.
	late := tenants(`a = "renter-a", b = terraform_data.name.output`, "") + "\nresource \"terraform_data\" \"name\" { input = \"renamed\" }"
	testenv.Contains(s.t, s.applyFails(late), "terraform_data.name: Creation complete", "would delete argocd/renter-b")

	s.terraform.Apply(tenants(`a = "renter-a", b = "renter-c"`, allowed+untilSynced))
	exist("[renter-a renter-c]")
	s.await("renter-b", "has run its delete hook", func() bool { return len(s.workloads.of("renter-b-post-delete")) > 0 })
	_, err := s.helmbridge("rollback", "configmap/renters")
	testenv.Contains(s.t, fmt.Sprint(err), "is not rolled back", "would delete argocd/renter-c")

	// A deletion that has not come is no longer awaited once the change is reverted.
	s.StopComponent(testenv.ArgoCDSetController)
	testenv.Contains(s.t, s.applyFails(tenants(`a = "renter-a", b = "renter-d"`, allowed+"timeout = 2")), "argocd/renters has not deleted it")
	s.terraform.Apply(tenants(`a = "renter-a", b = "renter-c"`, allowed))
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDSetController))

	// Without the set's controller the last Application stays, and so does the empty object.
	s.terraform.Apply(tenants(`a = "renter-a"`, allowed+"timeout = 3"))
	exist("[renter-a]")
	s.StopComponent(testenv.ArgoCDSetController)
	testenv.Contains(s.t, s.terraform.Fails("destroy", "-auto-approve"), "not gone in time", "Application argocd/renter-a")
	testenv.Check(s.t, s.StartComponent(s.t.Context(), testenv.ArgoCDSetController))
	configMaps := s.Client.CoreV1().ConfigMaps("helm-values")
	if left := testenv.Must(configMaps.Get(s.t.Context(), "renters", metav1.GetOptions{}))(s.t); len(left.Data) > 0 {
		s.t.Errorf("the object has %v", left.Data)
	}
	s.await("renter-a", "is gone", func() bool { return s.apps.Get("renter-a").GetName() == "" })
	s.terraform.OK("destroy", "-auto-approve")
	if _, err := configMaps.Get(s.t.Context(), "renters", metav1.GetOptions{}); err == nil || s.live("renter-a").Name != "" {
		s.t.Error("the object or the workload is still there")
	}
}

func (s *argoScenario) destroyARoot() {
	s.asAdministrator()
	child := argoApplication("leaf", argoSpec("default", fmt.Sprintf("source: {%s, helm: {values: 'tag: t'}}", s.classicChart()), prunesInBackground))
	child = strings.Replace(child, "namespace: argocd", "namespace: argocd, finalizers: ["+inBackground+", example.org/hold]", 1)
	s.terraform.Apply(fmt.Sprintf(`resource "helmbridge_application" "root" {
		  name             = "trunk"
		  destination      = { namespace = "argocd" }
		  repository       = %q
		  path             = "apps"
		  spec             = { syncPolicy = { automated = {} } }
		  delete_workloads = true
		  timeout          = 3
		}`, gitRepository(s.t, map[string]string{"apps/child.yaml": child})))
	s.has("t", "leaf")
	s.apps.Merge("trunk", "metadata: {finalizers: ["+inBackground+"]}")
	testenv.Contains(s.t, s.terraform.Fails("destroy", "-auto-approve"), "not gone in time", "Application argocd/leaf")

	// Even with the root gone, the next destroy waits for the child.
	s.await("leaf", "has deleted its workload", func() bool { return len(s.apps.Get("leaf").GetFinalizers()) == 1 })
	if s.apps.Get("trunk").GetName() != "" {
		s.apps.Merge("trunk", "metadata: {finalizers: null}")
	}
	testenv.Contains(s.t, s.terraform.Fails("destroy", "-auto-approve"), "Application argocd/leaf: it waits for Argo CD to finish example.org/hold")
	s.apps.Merge("leaf", "metadata: {finalizers: null}")
	s.terraform.OK("destroy", "-auto-approve")
}
