package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// editPlan rewrites the changes of the saved plan.
func (p *previewStage) editPlan(edit func(changes []any) []any) {
	p.t.Helper()
	var plan values.Tree
	testenv.Check(p.t, json.Unmarshal(testenv.Must(os.ReadFile(filepath.Join(p.Dir, "plan.json")))(p.t), &plan))
	changes, _ := plan["resource_changes"].([]any)
	plan["resource_changes"] = edit(changes)
	p.Write("plan.json", string(testenv.Must(json.Marshal(plan))(p.t)))
}

// Only OpenTofu has a provider's for_each. Its plan names one configuration for all instances, as this one does
// once the second namespace is spelt as the first.
func TestReportOfTwoClustersInOnePlan(t *testing.T) {
	p := newPreviewStage(t, "")
	other := p.cluster.Namespace(t)
	config := func(staging, production, more string) string {
		return fmt.Sprintf(`
			locals { clusters = { staging = { namespace = %q, level = %q }, production = { namespace = %q, level = %q } } }
			resource "helmbridge_config_map" "infra" {
			  for_each        = local.clusters
			  name            = "infra"
			  namespace       = each.value.namespace
			  argocd_projects = ["shop"]
			  values          = { logLevel = each.value.level }
			}
			`, p.namespace, staging, other, production) + more
	}
	const added = `resource "helmbridge_config_map" "added" {
		  for_each        = local.clusters
		  name            = "added"
		  namespace       = each.value.namespace
		  argocd_projects = ["shop"]
		  values          = { replicaCount = length(each.key) }
		}`
	report := func(main string) string {
		plan := testenv.Must(os.ReadFile(savedPlan(t, p.Project, main)))(t)
		p.Write("plan.json", strings.ReplaceAll(string(plan), other, p.namespace))
		return p.diff(0)
	}
	testenv.Contains(t, report(config("info", "info", "")), `infra["staging"] is left out: the plan is for several clusters`)
	p.Apply(config("info", "info", ""))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "{configMap: {name: added}, optional: true}"))

	text := report(config("info", "debug", ""))
	testenv.Contains(t, text, "changes 0 of 0", `helmbridge_config_map.infra["production"] is left out: it belongs to another cluster`)
	text = report(config("warn", "debug", added))
	testenv.Contains(t, text, "- - info + - warn", "spec.replicas - 1 + 7", `added["production"] is left out`)
	lacksAll(t, text, "debug", `["staging"] is left out`)
}

func TestReportOfAProviderWithForEach(t *testing.T) {
	if !testenv.OpenTofu() {
		t.Skip("only OpenTofu has a provider's for_each")
	}
	p := newPreviewStage(t, "")
	production := testenv.Must(testenv.StartCluster())(t)
	t.Cleanup(production.Stop)
	production.Submit(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+p.namespace+"}}")
	p.Write("provider.tf", fmt.Sprintf(`
		provider "helmbridge" {
		  alias            = "cluster"
		  for_each         = { staging = %q, production = %q }
		  kubernetes       = { config_path = each.value }
		  values_namespace = %[3]q
		  argocd           = { namespace = %[3]q }
		}`, p.cluster.Kubeconfig, production.Kubeconfig, p.namespace))
	config := func(staging, production string) string {
		return fmt.Sprintf(`
			resource "helmbridge_config_map" "infra" {
			  for_each        = { staging = %q, production = %q }
			  provider        = helmbridge.cluster[each.key]
			  name            = "infra"
			  argocd_projects = ["shop"]
			  values          = { logLevel = each.value }
			}`, staging, production)
	}
	p.Apply(config("info", "info"))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))

	const leftOut = `helmbridge_config_map.infra["production"] is left out: it belongs to another cluster`
	testenv.Contains(t, p.report(0, config("info", "debug")), "changes 0 of 0", leftOut)
	text := p.report(0, config("warn", "debug"))
	testenv.Contains(t, text, "- - info + - warn", leftOut)
	lacksAll(t, text, "debug")
}

func TestReportOfARestoredObject(t *testing.T) {
	p := newPreviewStage(t, "")
	p.Apply(sharedWithShop("infra", `{ logLevel = "warn" }`))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	backup := p.configMap("infra")
	backup.ResourceVersion = ""
	configMaps := p.cluster.Client.CoreV1().ConfigMaps(p.namespace)
	testenv.Check(t, configMaps.Delete(t.Context(), "infra", metav1.DeleteOptions{}))
	testenv.Must(configMaps.Create(t.Context(), backup, metav1.CreateOptions{}))(t)
	testenv.Contains(t, p.report(0, sharedWithShop("infra", `{ logLevel = "debug" }`)), "- - warn + - debug")
}

func TestReportOfAnotherProvidersApplication(t *testing.T) {
	chart := func(version, key string) string {
		return testenv.WriteFiles(t, t.TempDir(), map[string]string{
			"Chart.yaml":       "{apiVersion: v2, name: web, version: " + version + "}",
			"templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {host: {{ required "no host" .Values.` + key + ` }}}}`,
		})
	}
	p := previewOn(newStage(t), "", chart("1.0.0", "host"), chart("2.0.0", "address"))
	manifest := func(version string) string {
		sources := byGit(strings.Replace(p.chart(), "1.0.0", version, 1), "infra", "valueFiles: [$infra/values.yaml]")
		return fmt.Sprintf(`
			resource "kubernetes_manifest" "web" {
			  manifest = yamldecode(<<-YAML
			    apiVersion: argoproj.io/v1alpha1
			    kind: Application
			    metadata: {name: web, namespace: %s}
			    spec: {project: shop, destination: {namespace: prod}, %s}
			  YAML
			  )
			}`, p.namespace, sources)
	}
	first := sharedWithShop("infra", `{ host = "one" }`) + manifest("1.0.0")
	p.Write("main.tf", first)
	p.OK("init")
	p.Apply(first)
	renamed := sharedWithShop("infra", `{ address = "two" }`)
	testenv.Contains(t, p.report(1, renamed+manifest("1.0.0")), "NS/web: stops rendering")
	testenv.Contains(t, p.report(0, renamed+manifest("2.0.0")), "NS/web: changes", "data.host - one + two")

	// The provider of Argo CD itself is not among the tools, so its change is written into the plan.
	p.OK("state", "rm", "kubernetes_manifest.web")
	with := func(code int, kind string, attributes values.Tree, unknown any) string {
		savedPlan(t, p.Project, renamed)
		p.editPlan(func(changes []any) []any {
			change := values.Tree{"actions": []string{"update"}, "before": attributes, "after": attributes, "after_unknown": unknown}
			return append(changes, values.Tree{"address": kind + ".web", "type": kind, "change": change})
		})
		return p.diff(code)
	}
	metadata := values.Tree{"name": "web", "namespace": p.namespace}
	withoutSpec := values.Tree{"manifest": values.Tree{"kind": "Application", "metadata": metadata}}
	testenv.Contains(t, with(0, "kubernetes_manifest", withoutSpec, values.Tree{"manifest": values.Tree{"spec": true}}),
		"NS/web: not rendered", "kubernetes_manifest.web changes it too")
	testenv.Contains(t, with(1, "argocd_application", values.Tree{"metadata": []any{metadata}}, nil),
		"NS/web: not rendered", "only kubernetes_manifest is rendered")
}

func TestPreviewOfWhatASyncWillRefuse(t *testing.T) {
	p := previewOn(newStage(t), `preview = "enforce"`, testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/a.yaml": `{{ if .Values.size }}
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: {{ .Values.size }} }}}}]}}
{{ end }}`,
	}))
	p.Apply(sharedWithShop("infra", `{ size = "10Gi" }`))
	p.addApp("web", "shop", byGit(p.chart(), "infra", "valueFiles: [$infra/values.yaml]"))
	p.apps.Merge("web", "spec: {syncPolicy: {automated: {prune: true}}}")
	const refusal = "refuses to change spec.volumeClaimTemplates of a StatefulSet"
	testenv.Contains(t, p.plan(sharedWithShop("infra", `{ size = "20Gi" }`)), refusal)
	testenv.Contains(t, p.report(0, sharedWithShop("infra", `{ size = "20Gi" }`)), refusal)
	testenv.Contains(t, p.report(0, sharedWithShop("infra", `{ size = "" }`)), "without syncPolicy.automated.allowEmpty")
	p.apps.Merge("web", "spec: {syncPolicy: {automated: {allowEmpty: true}}}")
	lacksAll(t, p.report(0, sharedWithShop("infra", `{ size = "" }`)), "allowEmpty")
}

func TestPreviewOfARemovedManifest(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	config := func(more string) string {
		return `variable "word" {
			  sensitive = true
			  default   = "cluster"
			}
			resource "helmbridge_config_map" "manifests" {
			  name            = "manifests"
			  argocd_projects = ["shop"]
			  data            = { "a.yaml" = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"` + more + ` }
			}`
	}
	p.Apply(config(`, "b.yaml" = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}}"`))
	p.addApp("served", "shop", fmt.Sprintf("source: {repoURL: '%s/shop/manifests.git', path: .}", previewServerURL))
	output := p.plan(config(""))
	testenv.Contains(t, output, "NS/served - Widget prod/")
	lacksAll(t, output, "loses a key")
	testenv.Contains(t, p.report(0, config("")), "@@ Widget prod/b: removed @@", "what is removed stays in the cluster")
}

func TestReportWorkflowEditsOnlyItsOwnComment(t *testing.T) {
	testenv.NeedsTools(t)
	workflow := testenv.Must(values.Parse(testenv.Must(os.ReadFile(filepath.Join(examplesDir, "pull-request/report.yml")))(t)))(t)
	step := values.At(workflow, testenv.Must(values.ParsePath("jobs.report.steps[3]"))(t))
	marker := values.TextAt(step, "env", "MARKER")
	comment := func(id int, author, body string) values.Tree {
		return values.Tree{"id": id, "user": values.Tree{"login": author}, "body": body}
	}
	others := []values.Tree{comment(2, "github-actions[bot]", "Coverage is fine."), comment(3, "somebody", marker)}
	for want, comments := range map[string][]values.Tree{
		"POST /repos/a/b/issues/7/comments":  others,
		"PATCH /repos/a/b/issues/comments/1": slices.Insert(slices.Clone(others), 0, comment(1, "github-actions[bot]", marker+"\n\nold")),
	} {
		writes := make(chan string, 4)
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var sent struct{ Body string }
			if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &sent) == nil {
				writes <- r.Method + " " + r.URL.Path + " " + sent.Body
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(comments)
		}))
		command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", values.TextAt(step, "run"))
		command.Dir = testenv.WriteFiles(t, t.TempDir(), map[string]string{"report.md": "new"})
		command.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GH_TOKEN=test", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
			"GITHUB_API_URL=" + api.URL, "GITHUB_REPOSITORY=a/b", "NUMBER=7", "MARKER=" + marker,
		}
		output, err := command.CombinedOutput()
		api.Close()
		if err != nil || len(writes) != 1 {
			t.Fatalf("%d writes, %v: %s", len(writes), err, output)
		}
		testenv.Contains(t, <-writes, want+" "+marker+" new")
	}
}
