package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/report"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// savedPlan plans main, and returns the file with the plan's JSON.
func savedPlan(t *testing.T, p *testenv.Project, main string) string {
	t.Helper()
	p.Write("main.tf", main)
	p.OK("plan", "-out", "plan")
	p.Write("plan.json", p.OK("show", "-json", "plan"))
	return filepath.Join(p.Dir, "plan.json")
}

// diff pipes the saved plan into the command line, and returns its output, followed by its messages.
func (p *previewStage) diff(wantCode int, args ...string) string {
	p.t.Helper()
	command := exec.CommandContext(p.t.Context(), testenv.SharedInstallation(p.t).Binary, append([]string{"diff", "--plan", "-"}, args...)...)
	command.Env = []string{"KUBECONFIG=" + p.cluster.Kubeconfig, "HELMBRIDGE_CACHE_DIR=", "SOPS_AGE_KEY_FILE=" + testenv.Encrypted("age1.key")}
	command.Dir = p.Dir
	command.Stdin = bytes.NewReader(testenv.Must(os.ReadFile(filepath.Join(p.Dir, "plan.json")))(p.t))
	output, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != wantCode {
		p.t.Errorf("the exit code is %d, not %d:\n%s", code, wantCode, output)
	}
	return p.expand(string(output))
}

func (p *previewStage) report(wantCode int, main string) string {
	p.t.Helper()
	savedPlan(p.t, p.Project, main)
	return p.diff(wantCode)
}

func TestReportRendersAllChangesTogether(t *testing.T) {
	p := newPreviewStage(t, "")
	p.Write("part/versions.tf", testenv.RequiredProviders)
	p.Write("part/main.tf", `
		variable "parts" {}
		resource "helmbridge_config_map" "part" {
		  for_each        = var.parts
		  name            = each.key
		  argocd_projects = ["shop"]
		  values          = each.value
		}`)
	config := func(parts string) string {
		return "module \"part\" {\n source = \"./part\"\n for_each = toset([\"a].b\"])\n parts = " + parts + "\n}\n"
	}
	p.Write("main.tf", config(`{ flag = {}, name = {} }`))
	p.OK("init")
	p.OK("apply", "-auto-approve")
	for _, name := range []string{"one", "two"} {
		p.addApp(name, "shop", p.bySidecar(p.chart(), "configMap: {name: flag}", "configMap: {name: name}"))
	}
	p.addApp("pinned", "shop", byGit(p.chart(), "name", "valueFiles: [$infra/values.yaml], parameters: [{name: logLevel, value: error}]"))
	p.addApp("unread", "shop", byGit(p.chart(), "name", ""))

	testenv.Contains(t, p.report(0, config(`{ flag = {}, name = {} }`)), "The plan changes 0 of 0 Applications.")
	testenv.Contains(t, p.report(1, config(`{ flag = { tls = { required = true } }, name = {} }`)),
		"NS/one: stops rendering (and 1 more alike)", "tls.name is required", "NS/two may stop rendering")
	p.diff(1, "--except", "*/one")
	p.diff(0, "--except", "*/one,*/tw?")
	p.argoCD(`preview_except = ["*/one", "*/two"]`)
	p.report(0, config(`{ flag = { tls = { required = true } }, name = {} }`))
	p.argoCD("")

	testenv.Contains(t, p.report(0, config(`{ flag = { tls = { generate = true } }, name = {} }`)),
		"@@ Secret prod/one-tls: added @@", `+ tls.key: "(hidden)"`, `- .["data"]["tls.crt"]`, "RespectIgnoreDifferences=true")

	const together = `{ flag = { tls = { required = true } }, name = { tls = { name = "x" }, logLevel = "debug" } }`
	text := p.report(0, config(together))
	testenv.Contains(t, text, "The plan changes 2 of 4 Applications.", "NS/one: changes (and 1 more alike)",
		"@@ Deployment prod/one: changed @@ spec.template.spec.containers[name=web].args (restarts pods) - \"--log-level\" - - info + - debug",
		"NS/pinned: no effect, overridden", "logLevel loses to helm.parameters[0]", "NS/unread: no effect, not read")
	lacksAll(t, text, "\x1b")
	testenv.Contains(t, p.diff(0, "--format", "markdown"), "<details><summary>NS/one: changes (and 1 more alike)</summary>")
	var r report.Report
	testenv.Check(t, json.Unmarshal([]byte(p.diff(0, "--format", "json")), &r))
	got := fmt.Sprint(r.Applications[1].Name, r.Applications[1].Objects[0].Fields)
	if want := "NS/two[{spec.template.spec.containers[name=web].args [--log-level info] [--log-level debug] true}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReportIgnoresNoFieldThatChanges(t *testing.T) {
	p := previewOn(newStage(t), "", testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
		"templates/all.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: web},
 data: {token: "x{{ randAlpha 20 }}", file: "host = {{ .Values.host }}\ntoken = {{ randAlpha 20 }}\n"}}`,
	}))
	p.Apply(sharedWithShop("infra", `{ host = "one" }`))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	text := p.report(0, sharedWithShop("infra", `{ host = "two" }`))
	testenv.Contains(t, text, "+ host = two", "data.file is only in part generated", `- .["data"]["token"]`)
	lacksAll(t, text, `["file"]`)
}

func TestReportOfWhatGoes(t *testing.T) {
	p := newPreviewStage(t, "")
	old := sharedWithShop("infra", `{ logLevel = "warn" }`)
	p.Apply(old)
	p.addApp("needs", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.addApp("optional", "shop", p.bySidecar(p.chart(), "{configMap: {name: infra}, optional: true}"))

	testenv.Contains(t, p.report(0, ""), "NS/needs: stops rendering", "NS/optional: changes", "- - warn + - info", "goes on without it")
	for _, edit := range [][2]string{{`name = "infra"`, `name = "other"`}, {`["shop"]`, `["other"]`}, {"values =", "key = \"other.yaml\"\n values ="}} {
		testenv.Contains(t, p.report(1, strings.Replace(old, edit[0], edit[1], 1)), "NS/needs may stop rendering", "NS/optional may stop rendering")
	}
	testenv.Contains(t, p.report(0, sharedWithShop("infra", `{ logLevel = "warn", settings = { enabled = false } }`)), ": removed @@", "does not prune by itself")
	// Another resource takes over the name.
	moved := strings.NewReplacer(`"helmbridge_config_map" "infra"`, `"helmbridge_config_map" "moved"`, "warn", "debug").Replace(old)
	testenv.Contains(t, p.report(0, moved), "changes 2 of 2", "- - warn + - debug")
}

func TestReportOfUnknownAndWriteOnlyValues(t *testing.T) {
	p := newPreviewStage(t, "")
	config := func(values, secret string) string {
		return sharedWithShop("infra", values) + fmt.Sprintf(`
			resource "helmbridge_secret" "api" {
			  name            = "api"
			  argocd_projects = ["shop"]
			  values_wo       = { settings = { greeting = %q } }
			}
			`, secret)
	}
	p.Apply(config(`{ replicaCount = 2 }`, "a"))
	p.addApp("plain", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.addApp("secret", "shop", p.bySidecar(p.chart(), "secret: {name: api}"))
	const later = `resource "terraform_data" "later" {}`

	unknown := `{ replicaCount = length(terraform_data.later.id), logLevel = "debug", podAnnotations = { id = terraform_data.later.id } }`
	testenv.Contains(t, p.report(0, config(unknown, "b")+later),
		`spec.replicas - 2 + "(known after apply)"`, `annotations.id (restarts pods) + "(known after apply)"`, "- - info + - debug",
		"NS/secret: not rendered", "reads a write-only input")
	testenv.Contains(t, p.report(0, config("yamlencode("+unknown+")", "a")+later), "changes 0 of 1", "NS/plain: not rendered", "not known until the apply")
	p.addApp("both", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "secret: {name: api}"))
	testenv.Contains(t, p.report(1, config(`{ replicaCount = "many" }`, "b")), "in the place of a write-only input", "NS/both may stop rendering")
}

func TestReportOfASecretsSources(t *testing.T) {
	p := newPreviewStage(t, "")
	p.Write("level.yaml", "logLevel: warn")
	const secrets = `
		resource "helmbridge_secret" "api" {
		  name            = "api"
		  argocd_projects = ["shop"]
		  values_sources  = [helmbridge_secret.base.ref]
		}
		resource "helmbridge_secret" "base" {
		  name           = "base"
		  values_sources = [{ inline = { logLevel = "a value that the file replaces", settings = { enabled = true } } }, { file = "level.yaml" }]
		}`
	p.Apply(secrets)
	p.addApp("web", "shop", p.bySidecar(p.chart(), "secret: {name: api}"))
	p.Write("level.yaml", "logLevel: debug")
	testenv.Contains(t, p.report(0, secrets), "NS/web: changes")
	testenv.Check(t, os.Remove(filepath.Join(p.Dir, "level.yaml")))
	testenv.Contains(t, p.diff(1), "file level.yaml does not exist", "NS/web may stop rendering")
}

func TestReportOfOwnApplications(t *testing.T) {
	p := newPreviewStage(t, "")
	config := func(object, values, inline string) string {
		all := strings.Replace(sharedWithShop("infra", values), `name = "infra"`, fmt.Sprintf("name = %q", object), 1)
		return all + fmt.Sprintf(`
			resource "helmbridge_application" "web" {
			  for_each       = toset(["plugin", "native"])
			  name           = each.key
			  delivery       = each.key
			  project        = "shop"
			  destination    = { namespace = "prod" }
			  repository     = %q
			  chart          = "web"
			  version        = "1.0.0"
			  spec           = { syncPolicy = { automated = {} } }
			  values_sources = [helmbridge_config_map.infra.ref, { inline = %s }]
			}`, p.repo.URL, inline)
	}
	old := config("infra", `{ logLevel = "warn" }`, `{ replicaCount = 2 }`)
	testenv.Contains(t, p.report(0, old), "changes 2 of 2",
		"@@ Deployment prod/native: added @@", "@@ Deployment prod/plugin: added @@", "+ replicas: 2", "+ - warn")
	p.Apply(old)
	// The Applications follow the rename, so nothing is lost.
	testenv.Contains(t, p.report(0, config("renamed", `{ logLevel = "debug" }`, `{ replicaCount = 3 }`)),
		"NS/native: changes (and 1 more alike)", "spec.replicas - 2 + 3", "- - warn + - debug")
	testenv.Contains(t, p.report(1, config("infra", `{ logLevel = "warn" }`, `{ replicaCount = "many" }`)),
		"stops rendering", "replicaCount: must be of type integer")
	testenv.Contains(t, p.report(0, ""), "changes 2 of 2", "! is deleted")
}

func TestReportIsForOneProviderConfiguration(t *testing.T) {
	p := newPreviewStage(t, "")
	p.Write("more.tf", fmt.Sprintf(`
		variable "namespace" { default = %q }
		provider "helmbridge" {
		  alias            = "other"
		  values_namespace = var.namespace
		  argocd           = { namespace = var.namespace }
		}`, p.namespace))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "{configMap: {name: b}, optional: true}"))
	main := sharedWithShop("a", "{}") + sharedWithShop("b", "{ replicaCount = 2 }\n provider = helmbridge.other")
	testenv.Contains(t, p.report(1, main), "helmbridge and helmbridge.other", "--provider")
	testenv.Contains(t, p.diff(0, "--provider", "helmbridge"), "changes 0 of 0")
	testenv.Contains(t, p.diff(0, "--provider", "helmbridge.other"), "argocd is no constant")
	testenv.Contains(t, p.diff(0, "--provider", "helmbridge.other", "--argocd-namespace", p.namespace), "changes 1 of 1")
	testenv.Contains(t, p.diff(1, "--provider", "typo"), "no provider configuration typo")

	p.Apply(main)
	both := []string{"--provider", "helmbridge.other", "--argocd-namespace", p.namespace, "--values-namespace", p.namespace}
	savedPlan(t, p.Project, sharedWithShop("a", "{}"))
	testenv.Contains(t, p.diff(0, both...), "changes 1 of 1")
	// An object of the same name and another uid is what another cluster has.
	configMaps := p.cluster.Client.CoreV1().ConfigMaps(p.namespace)
	testenv.Check(t, configMaps.Delete(t.Context(), "b", metav1.DeleteOptions{}))
	putConfigMap(t, p.cluster, p.namespace, "b", "replicaCount: 2", "shop")
	testenv.Contains(t, p.diff(0, both...), "changes 0 of 0")

	savedPlan(t, p.Project, sharedWithShop("a", "{ replicaCount = 3 }"))
	testenv.Check(t, configMaps.Delete(t.Context(), "a", metav1.DeleteOptions{}))
	testenv.Contains(t, p.diff(1), "ConfigMap NS/a, which is not in this cluster")
}

func TestReportRefusesWhatIsNoPlan(t *testing.T) {
	p := newPreviewStage(t, "")
	p.Apply(sharedWithShop("infra", `{ a = "CANARY" }`))
	whole := string(testenv.Must(os.ReadFile(savedPlan(t, p.Project, sharedWithShop("infra", `{ a = "CANARY2" }`))))(t))
	for input, want := range map[string]string{
		string(testenv.Must(os.ReadFile(filepath.Join(p.Dir, "plan")))(t)): "binary plan file",
		whole[:len(whole)/2]: "cut short",
		"":                   "empty",
		strings.Replace(whole, `"format_version":"1.`, `"format_version":"2.`, 1): "Upgrade helmbridge",
		strings.Replace(whole, `"errored":false`, `"errored":true`, 1):            "planning failed",
		p.OK("show", "-json"): "not one plan in JSON",
		p.OK("plan", "-json"): "not one plan in JSON",
		p.OK("show", "plan"):  "not valid JSON at byte",
	} {
		p.Write("plan.json", input)
		output := p.diff(1)
		testenv.Contains(t, output, want)
		lacksAll(t, output, "CANARY")
	}
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, input := range []string{"\ufeff" + whole + "\r\n", testenv.Must(utf16.String(whole))(t)} {
		p.Write("plan.json", input)
		testenv.Contains(t, p.diff(0), "NS/web: no effect")
	}
}

func TestReportOfTheExampleWorkflow(t *testing.T) {
	if testenv.OpenTofu() {
		t.Skip("the workflow runs Terraform")
	}
	p := newPreviewStage(t, "")
	p.addApp("web", "shop", p.bySidecar(p.chart(), "{configMap: {name: infra}, optional: true}"))
	p.Write("main.tf", sharedWithShop("infra", "{ replicaCount = 2 }"))
	workflow := testenv.Must(values.Parse(testenv.Must(os.ReadFile(filepath.Join(examplesDir, "pull-request/report.yml")))(t)))(t)
	step := values.At(workflow, testenv.Must(values.ParsePath("jobs.report.steps[2]"))(t))
	command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", values.TextAt(step, "run")+"cat report.md")
	command.Dir = p.Dir
	command.Env = append(p.Env, "KUBECONFIG="+p.cluster.Kubeconfig, "PATH="+filepath.Dir(testenv.Must(testenv.Terraform())(t))+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	testenv.Contains(t, fmt.Sprint(string(output), err), "### helmbridge The plan changes 1 of 1 Application.", "spec.replicas - 1 + 2 ``` </details> <nil>")
}
