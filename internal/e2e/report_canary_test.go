package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// disguisingTemplate puts a value into fields, plain and in disguise, beside one that is public.
const disguisingTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: fields}
data:
  public: {{ quote .Values.public }}
  plain: {{ quote .Values.pw }}
  encoded: {{ b64enc (print "x" .Values.pw) }}
  hashed: "{{ sha256sum .Values.pw }}"
  joined: "db://{{ .Values.public }}:{{ lower .Values.pw }}@db"
  pin: "{{ .Values.public }}-pin{{ .Values.pin }}"
  flag: "{{ .Values.public }}-flag-{{ .Values.flag }}"
  file: |
    host = {{ .Values.public }}
    password = {{ .Values.pw }}
---
apiVersion: v1
kind: Pod
metadata: {name: "pod-{{ .Values.public }}"}
spec:
  env: [{name: "{{ .Values.pw }}", value: a}, {name: PW, value: "{{ .Values.pw }}"}]
  users: {{ toJson .Values.users }}
---
{apiVersion: v1, kind: Secret, metadata: {name: rendered}, stringData: {public: "only-in-secret-{{ .Values.public }}"}}
`

func TestCanaryInReports(t *testing.T) {
	files := maps.Clone(leakyChart)
	files["Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0}"
	files["templates/keys.yaml"] = keysTemplate
	files["templates/fields.yaml"] = disguisingTemplate
	chart := testenv.WriteFiles(t, t.TempDir(), files)
	const secrets = `{ pw = var.password, pin = var.pin, flag = var.flag, users = { (var.password) = 1 } }`
	application := func(arguments string) string {
		return `resource "helmbridge_application" "web" {
			name        = "web"
			project     = "shop"
			destination = { namespace = "prod" }
			repository  = "REPOSITORY"
			chart       = "web"
			version     = "1.0.0"
			` + arguments + "\n}"
	}
	secret := func(content string) string {
		return "resource \"helmbridge_secret\" \"api\" {\n name = \"api\"\n argocd_projects = [\"shop\"]\n" + content + "\n}"
	}
	for name, route := range map[string]struct {
		config, source string
		code           int
	}{
		"secret":    {secret("values = " + secrets), "secret: {name: api}", 0},
		"sourced":   {secret("values_sources = [{ inline = " + secrets + " }]"), "secret: {name: api}", 0},
		"configmap": {sharedWithShop("api", secrets), "configMap: {name: api}", 1},
		"text":      {sharedWithShop("api", "yamlencode("+secrets+")"), "configMap: {name: api}", 1},
		"inline":    {application("values_sources = [helmbridge_config_map.infra.ref, { inline = " + secrets + " }]"), "", 0},
		"native":    {application("delivery = \"native\"\n values_sources = [helmbridge_config_map.infra.ref, { inline = yamlencode(" + secrets + ") }]"), "", 0},
		"binary":    {sharedWithShop("api", "{}\n binary_data = { pw = base64encode(var.password) }"), "{configMap: {name: api, key: pw}, targetPath: pw}", 1},
		"parameter": {application(`delivery = "native"
			values_sources = [helmbridge_config_map.infra.ref]
			spec = { source = { helm = { parameters = [{ name = "pw", value = "${var.password}$UNSET" }] } } }`), "", 0},
		"manifests": {application(`values_sources = [helmbridge_config_map.infra.ref, { inline = { pw = "none" } }]
			extra_manifests = [yamlencode({ apiVersion = "v1", kind = "Extra", metadata = { name = lower(var.password) }, spec = var.password })]
			patches = [{ target = { kind = "Pod" }, patch = [{ op = "add", path = "/spec/a", value = var.password }] }]`), "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := previewOn(newStage(t), "", chart)
			config := func(password, pin, flag, public string) string {
				variables := ""
				for name, value := range map[string]string{"password": strconv.Quote(password), "pin": pin, "flag": flag} {
					variables += fmt.Sprintf("variable %q {\n sensitive = true\n default = %s\n}\n", name, value)
				}
				return variables + sharedWithShop("infra", public) + strings.ReplaceAll(route.config, "REPOSITORY", p.repo.URL)
			}
			p.Apply(config(canary+"old", "47104710", "false", `{ public = "one" }`))
			if route.source != "" {
				p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", route.source))
			}
			text := p.reportWithoutCanary(route.code, config(password, "815", "true", `{ public = "two" }`))
			testenv.Contains(t, text, "data.public - one + two", "- host = one + host = two", `stringData.public - "(hidden)" + "(hidden)"`)
			if route.code == 1 {
				testenv.Contains(t, text, "helmbridge_config_map.api has a sensitive value in")
			}
			// The secrets stay as they are, so their own resource has no change.
			testenv.Contains(t, p.reportWithoutCanary(0, config(canary+"old", "47104710", "false", `{ public = "two" }`)), "data.public - one + two")
			// With -target, it is not even among the plan's resources.
			p.Env = append(p.Env, "TF_CLI_ARGS_plan=-target=helmbridge_config_map.infra")
			p.reportWithoutCanary(0, config(canary+"old", "47104710", "false", `{ public = "two" }`))
			p.Env = append(p.Env, "TF_CLI_ARGS_plan=")
			for _, fault := range []string{"fail", "yaml"} {
				testenv.Contains(t, p.reportWithoutCanary(1, config(password, "815", "true", fmt.Sprintf("{ fault = %q }", fault))), "fault.yaml")
			}
		})
	}
}

func TestCanaryFromOutsideThePlan(t *testing.T) {
	files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}", "templates/all.yaml": `
{apiVersion: v1, kind: ConfigMap, metadata: {name: all}, data: {all: {{ toJson .Values }}, text: "{{ toJson .Values | b64enc }}",
 short: "{{ .Values.public }}-{{ .Values.pin }}"}}`}
	files["secrets.yaml"] = testenv.ReadEncrypted(t, "age.yaml")
	p := previewOn(newStage(t), "", testenv.WriteFiles(t, t.TempDir(), files))
	(&watch{stage: p.stage}).putSecret("theirs", map[string]string{"values.yaml": "pw: " + password})
	theirs := kube.ID{Kind: kube.Secret, Namespace: p.namespace, Name: "theirs"}
	testenv.Must(kubeClient(p.cluster).Annotate(t.Context(), theirs, argocd.ProjectsAnnotation, "shop"))(t)
	config := func(public string) string {
		const short = "variable \"short\" {\n sensitive = true\n default = \"pin47\"\n}\n"
		return short + sharedWithShop("infra", public) + fmt.Sprintf("resource \"terraform_data\" \"other\" { input = sensitive(%q) }\n", canary+"other")
	}
	p.Apply(config("{ public = 1 }"))
	p.addApp("web", "shop", p.bySidecar(p.chart(),
		"configMap: {name: infra}", "secret: {name: theirs}", "{file: secrets.yaml, decrypt: sops}", "inline: {url: 'db://"+canary+"other@db', pin: pin47}"))
	text := p.reportWithoutCanary(0, config("{ public = 2 }"))
	testenv.Contains(t, text, "data.all.public - 1 + 2", `data.text - "(hidden)" + "(hidden)"`, `data.short - "(hidden)" + "(hidden)"`)
	lacksAll(t, text, "pin47")
}

func TestCanaryInTheNamesOfAnApplication(t *testing.T) {
	p := newPreviewStage(t, "")
	testenv.Contains(t, p.reportWithoutCanary(0, fmt.Sprintf(`
		resource "helmbridge_application" "web" {
		  name         = "web"
		  release_name = sensitive(%q)
		  destination  = { namespace = "prod" }
		  repository   = %q
		  chart        = "web"
		  version      = "1.0.0"
		}`, strings.ToLower(password), p.repo.URL)), "helmbridge_application.web: changes", "the details are hidden")
}

// reportWithoutCanary searches each format, and returns the text.
func (p *previewStage) reportWithoutCanary(wantCode int, main string) string {
	p.t.Helper()
	text := p.report(wantCode, main)
	all := text + p.diff(wantCode, "--format", "markdown") + p.diff(wantCode, "--format", "json")
	oldSum := sha256.Sum256([]byte(canary + "old"))
	lacksAll(p.t, all, append(disguises(), hex.EncodeToString(oldSum[:8]), "pin471", "pin4.71", "pin815", "flag-true", "flag-false", "only-in-secret")...)
	return text
}
