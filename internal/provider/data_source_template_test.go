package provider

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

var echoChart = filepath.Join(testenv.Root(), "internal/provider/testdata/echo")

const (
	templateAddress = "data.helmbridge_template.t"
	// echoed outputs, as JSON, the values that the echo chart saw.
	echoed = `
		output "echoed" { value = nonsensitive(base64decode(yamldecode(data.helmbridge_template.t.objects["core/ConfigMap/default/t"]).data.values)) }`
)

func template(chart string, arguments ...string) string {
	return fmt.Sprintf("data \"helmbridge_template\" \"t\" {\n name = \"t\"\n chart = %q\n %s\n}\n", chart, strings.Join(arguments, "\n"))
}

func equalsHelm(t *testing.T, flags ...string) resource.TestCheckFunc {
	t.Helper()
	testenv.NeedsTools(t)
	args := append([]string{"template", "t", echoChart, "--kube-version", chart.DefaultKubeVersion}, flags...)
	output := testenv.Must(exec.CommandContext(t.Context(), "helm", args...).Output())(t)
	return resource.TestCheckResourceAttr(templateAddress, "manifest", string(output))
}

func manifestHas(parts ...string) resource.TestCheckFunc {
	return resource.TestMatchResourceAttr(templateAddress, "manifest", says(parts...))
}

func TestTemplateArgumentsMatchHelmsFlags(t *testing.T) {
	t.Parallel()
	dir := testenv.WriteFiles(t, t.TempDir(), keys{"a.yaml": "probe: {http: {port: 81}}\nid: 123456789012\n", "b.yaml": "probe: {http: null}\n"})
	a, b := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml")
	run(t,
		resource.TestStep{
			Config: template(echoChart, fmt.Sprintf(`values_sources = [{ file = %q }, { file = %q }]`, a, b)) + echoed + `
				resource "terraform_data" "each" { for_each = toset(data.helmbridge_template.t.object_ids) }`,
			ConfigPlanChecks: resource.ConfigPlanChecks{PostApplyPostRefresh: []plancheck.PlanCheck{
				plancheck.ExpectKnownOutputValue("echoed", knownvalue.StringExact(`{"id":123456789012,"probe":{"delay":5},"replicaCount":1}`)),
				plancheck.ExpectResourceAction(`terraform_data.each["core/Pod//check"]`, plancheck.ResourceActionCreate),
			}},
			PlanOnly: true, ExpectNonEmptyPlan: true,
		},
		resource.TestStep{
			Config: template(echoChart, fmt.Sprintf(`values_sources = [{ file = %q }, { file = %q }]`, a, b)),
			Check: resource.ComposeTestCheckFunc(
				equalsHelm(t, "--include-crds", "-f", a, "-f", b),
				resource.TestCheckResourceAttr(templateAddress, "notes", "Installed t.\n"),
			),
		},
		resource.TestStep{
			Config: template(
				echoChart,
				`namespace = "n"`,
				`include_crds = false`,
				`skip_tests = true`,
				`is_upgrade = true`,
				`kube_version = "v1.30.2-eks-1"`,
				`api_versions = ["example.org/v1"]`,
			),
			Check: equalsHelm(t, "-n", "n", "--skip-tests", "--is-upgrade", "--kube-version", "v1.30.2-eks-1", "-a", "example.org/v1"),
		},
		resource.TestStep{Config: template(echoChart, `show_only = ["templates/t*"]`), Check: equalsHelm(t, "-s", "templates/t*")},
		resource.TestStep{
			Config: template(echoChart, `extra_manifests = ["{apiVersion: v1, kind: Service, metadata: {name: '{{ x }}'}}"]`),
			Check:  resource.TestCheckResourceAttr(templateAddress, "object_ids.3", "core/Service//{{ x }}"),
		},
	)
}

func TestTemplateAsksTheCluster(t *testing.T) {
	f := newFixture(t)
	version := testenv.Must(kube.New(kube.Config{Paths: []string{f.Kubeconfig}}).Capabilities(t.Context()))(t).Version
	run(t,
		refused(template(echoChart, `enable_lookup = true`), "enable_lookup needs the cluster"),
		resource.TestStep{Config: f.config(template(echoChart)), Check: manifestHas(`kube: "`+version, `kinds: "true"`, "found: nothing")},
		resource.TestStep{
			Config: f.config(template(echoChart, `kube_version = "1.30+"`, `enable_lookup = true`)),
			Check:  manifestHas(`kube: "v1.30`, `kinds: "false"`, "found: default"),
		},
	)
}

func TestTemplateFromARepository(t *testing.T) {
	t.Parallel()
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{Username: "u", Password: "p", ClientCert: true}, echoChart))(t)
	defer repo.Close()
	archive := testenv.Must(chartserver.Pack(echoChart, "", ""))(t)
	dir := testenv.WriteFiles(t, t.TempDir(), keys{"ca": repo.CA, "cert": repo.ClientCert, "key": repo.ClientKey, "echo.tgz": string(archive.Data)})
	access := fmt.Sprintf(`repository = %q
		repository_ca_file = "%s/ca"
		repository_cert_file = "%[2]s/cert"
		repository_key_file = "%[2]s/key"
		repository_username = "u"`, repo.URL, dir)
	withPassword := access + "\n" + `repository_password = "p"`
	login := fmt.Sprintf(`provider "helmbridge" {
		  cache_dir    = "%s/cache"
		  repositories = [{ url = %q, username = "u", password = "p", ca_certificate = %q, client_certificate = %q, client_key = %q }]
		}
		`, dir, repo.URL, repo.CA, repo.ClientCert, repo.ClientKey)
	version := func(v string) resource.TestCheckFunc {
		return resource.TestCheckResourceAttr(templateAddress, "chart_version", v)
	}
	publish := func(v string) func() { return func() { testenv.Check(t, repo.Publish(echoChart, v)) } }
	same := resource.ComposeTestCheckFunc(equalsHelm(t, "--include-crds"), version("1.0.0"),
		resource.TestCheckResourceAttr(templateAddress, "chart_digest", fmt.Sprintf("sha256:%x", sha256.Sum256(archive.Data))))
	inRange := login + template("echo", fmt.Sprintf(`repository = %q`, repo.URL), `version = "^1"`)
	run(t,
		refused(template("echo", access, `repository_password = "wrong"`), "Cannot get the chart", "401 Unauthorized"),
		refused(template("echo", withPassword, `version = "9.0.0"`), `no version matches "9.0.0"`),
		refused(template("echo", withPassword, `verify = true`, fmt.Sprintf(`keyring = "%s/absent.gpg"`, dir)), "cannot verify it", "absent.gpg"),
		resource.TestStep{Config: template(dir + "/echo.tgz"), Check: same},
		resource.TestStep{Config: template("echo", withPassword), Check: same},
		resource.TestStep{Config: login + template(repo.ArchiveURL("echo", "1.0.0")), Check: same},
		resource.TestStep{Config: inRange, Check: same},
		resource.TestStep{PreConfig: publish("1.1.0"), Config: inRange, Check: version("1.1.0")},
		resource.TestStep{PreConfig: publish("2.0.0-rc.1"), Config: template("echo", withPassword, `devel = true`), Check: version("2.0.0-rc.1")},
	)
}

func TestTemplateFromARegistry(t *testing.T) {
	t.Parallel()
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{Username: "u", Password: "p", Token: true, TLS: true}, echoChart))(t)
	defer registry.Close()
	login := fmt.Sprintf(`provider "helmbridge" {
		  registries = [{ url = %q, username = "u", password = "p", ca_certificate = %q }]
		}
		`, registry.Host, registry.CA)
	umbrella := testenv.WriteFiles(t, t.TempDir(), keys{
		"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{name: echo, version: 1.0.0, repository: %q}]}", registry.URL),
	})
	same := equalsHelm(t, "--include-crds")
	run(t,
		refused(login+template(umbrella), "lacks dependencies", "echo", "dependency_update"),
		resource.TestStep{Config: login + template(umbrella, `dependency_update = true`), Check: manifestHas("# Source: top/charts/echo/templates/values.yaml")},
		resource.TestStep{Config: login + template("echo", fmt.Sprintf(`repository = %q`, registry.URL), `version = "1.x"`), Check: same},
		resource.TestStep{Config: login + template(registry.URL+"/echo@"+registry.Digest("echo", "1.0.0")), Check: same},
	)
}

func TestTemplateFailures(t *testing.T) {
	t.Parallel()
	chartWith := func(files keys) string {
		files["Chart.yaml"] = "{apiVersion: v2, name: odd, version: 1.0.0}"
		return testenv.WriteFiles(t, t.TempDir(), files)
	}
	strict := chartWith(keys{"values.schema.json": `{"required": ["needed"]}`})
	endless := chartWith(keys{"templates/t.yaml": `{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`})
	run(t,
		refused(template(strict), `must have "needed"`),
		refused(template(endless, `timeout = 1`), "odd", "passed the time limit of 1s"),
		resource.TestStep{Config: template(strict, `skip_schema_validation = true`), Check: resource.TestCheckResourceAttr(templateAddress, "object_ids.#", "0")},
	)
}

func TestTemplateReachesOutOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	private := testenv.Must(chartserver.NewRepository(chartserver.Options{Username: "u", Password: "p"}, echoChart))(t)
	defer private.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/schema.json" {
			fmt.Fprint(w, `{"required": ["fromAfar"]}`)
			return
		}
		http.Redirect(w, r, private.URL+r.URL.Path, http.StatusFound)
	}))
	defer front.Close()
	dir := testenv.WriteFiles(t, t.TempDir(), keys{
		"plugins/bucket/plugin.yaml": "{name: bucket, downloaders: [{command: get, protocols: [bucket]}]}",
		"plugins/bucket/get":         "#!/bin/sh\ncat \"$HELM_PLUGIN_DIR/${4##*/}\"\n",
		"plugins/bucket/echo.tgz":    string(testenv.Must(chartserver.Pack(echoChart, "", ""))(t).Data),
		"chart/Chart.yaml":           "{apiVersion: v2, name: remote, version: 1.0.0}",
		"chart/values.schema.json":   fmt.Sprintf(`{"$ref": "%s/schema.json"}`, front.URL),
	})
	testenv.Check(t, os.Chmod(dir+"/plugins/bucket/get", 0o700))
	allowing := fmt.Sprintf("provider \"helmbridge\" {\n helm_plugins_dir = \"%s/plugins\"\n allow_remote_schemas = true\n}\n", dir)
	redirected := fmt.Sprintf("repository = %q\n repository_username = \"u\"\n repository_password = \"p\"", front.URL)
	same := equalsHelm(t, "--include-crds")
	run(t,
		refused(template("bucket://charts/echo.tgz"), "helm_plugins_dir"),
		refused(template(dir+"/chart"), "values.schema.json cannot be used", "remote schemas are not allowed"),
		refused(allowing+template(dir+"/chart"), `must have "fromAfar"`),
		refused(template("echo", redirected), "401 Unauthorized"),
		resource.TestStep{Config: allowing + template("bucket://charts/echo.tgz"), Check: same},
		resource.TestStep{Config: template("echo", redirected, `pass_credentials = true`), Check: same},
	)
}
