package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// pluginRun is the plugin as Argo CD starts it, for the chart charts/app of a Git repository.
type pluginRun struct {
	t         *testing.T
	cluster   *testenv.Cluster
	namespace string
	// top holds the repository, and what the plugin must not reach.
	top, chart string
	env        map[string]string
	parameters []map[string]any
}

func newPluginRun(t *testing.T) *pluginRun {
	t.Parallel()
	cluster, top := testenv.SharedCluster(t), t.TempDir()
	p := &pluginRun{t: t, cluster: cluster, namespace: cluster.Namespace(t), top: top, chart: filepath.Join(top, "repo/charts/app")}
	testenv.Check(t, os.CopyFS(p.chart, os.DirFS(argoCDChart)))
	p.write("repo/charts/app/crds/thing.yaml", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.org}}\n")
	p.env = map[string]string{
		"HOME": filepath.Join(top, "home"), "KUBECONFIG": sidecarKubeconfig(t, cluster, p.namespace),
		"HELMBRIDGE_NAMESPACE": p.namespace, "HELMBRIDGE_KEYS_DIR": filepath.Join(top, "keys"),
		"ARGOCD_APP_NAME": "web", "ARGOCD_APP_NAMESPACE": p.namespace, "ARGOCD_APP_PROJECT_NAME": "shop", "ARGOCD_APP_SOURCE_PATH": "charts/app",
		"KUBE_VERSION": "1.34.3", "KUBE_API_VERSIONS": "v1,argoproj.io/v1alpha1/Application",
	}
	return p
}

func (p *pluginRun) write(name, content string) string {
	return filepath.Join(testenv.WriteFiles(p.t, p.top, map[string]string{name: content}), name)
}

func (p *pluginRun) publish(kind, name, projects, content string) {
	field := map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind]
	const object = "{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {helmbridge.io/argocd-projects: %q}}, %s: {values.yaml: %q}}"
	p.cluster.Submit(p.t, p.namespace, fmt.Sprintf(object, kind, name, projects, field, content))
}

// with returns a copy with one more variable.
func (p pluginRun) with(name, value string) *pluginRun {
	p.env = maps.Clone(p.env)
	p.env[name] = value
	return &p
}

// given returns a copy with one more parameter.
func (p pluginRun) given(name string, value any) *pluginRun {
	form := "string"
	if _, isList := value.([]string); isList {
		form = "array"
	}
	p.parameters = append(slices.Clip(p.parameters), map[string]any{"name": name, form: value})
	return &p
}

func (p *pluginRun) from(sources string) *pluginRun { return p.given("valuesSources", sources) }

// generate runs the command in the shipped plugin.yaml.
func (p *pluginRun) generate() (stdout, stderr string, err error) {
	p.t.Helper()
	command, _ := testenv.Field(testenv.Manifests(p.t, shippedExample(p.t, "sidecar/plugin.yaml"))[0], "spec.generate.command").([]any)
	cmd := exec.CommandContext(p.t.Context(), testenv.SharedInstallation(p.t).Binary)
	for _, arg := range command[1:] {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	cmd.Env = []string{"ARGOCD_APP_PARAMETERS=" + string(testenv.Must(json.Marshal(p.parameters))(p.t))}
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var out, messages bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.chart, &out, &messages
	err = cmd.Run()
	if strings.Contains(messages.String(), "CANARY") || strings.Contains(messages.String(), "AGE-SECRET-KEY") {
		p.t.Errorf("a secret shows in standard error:\n%s", &messages)
	}
	return out.String(), messages.String(), err
}

func (p *pluginRun) renders(parts ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.generate()
	if err != nil {
		p.t.Errorf("%v: %v\n%s", p.parameters, err, stderr)
	}
	testenv.Contains(p.t, stdout, parts...)
	return stdout
}

func (p *pluginRun) fails(message ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.generate()
	if err == nil || stdout != "" || strings.Count(stderr, "helmbridge: ") != 1 {
		p.t.Errorf("%v: want a failure with one message and no output, got %v:\n%s\n%s", p.parameters, err, stdout, stderr)
	}
	testenv.Contains(p.t, stderr, message...)
	return stderr
}

// equalsHelm compares with the command that Argo CD runs for a Helm source; later flags win.
func (p *pluginRun) equalsHelm(flags ...string) {
	p.t.Helper()
	cmd := exec.Command("helm", append([]string{
		"template", ".", "--name-template", "web", "--namespace", p.namespace, "--kube-version", "1.34.3",
		"--api-versions", "v1", "--api-versions", "argoproj.io/v1alpha1/Application", "--include-crds",
	}, flags...)...)
	cmd.Dir = p.chart
	if got, want := p.renders(), string(testenv.Must(cmd.Output())(p.t)); got != want {
		p.t.Errorf("%v: the plugin gave\n%s\nbut helm\n%s", p.parameters, got, want)
	}
}

func TestPluginEqualsHelm(t *testing.T) {
	p := newPluginRun(t)
	p.equalsHelm()
	layers := []string{"{tag: a, probe: {http: {port: 81}}, id: 123456789012}", "db: {password: abc}", "{tag: b, country: NO}", "probe: {http: null}"}
	p.publish("ConfigMap", "infra", "shop", layers[0])
	p.publish("Secret", "api", "other, shop", layers[1])
	p.write("repo/env/prod.yaml", layers[2])
	var files []string
	for i, layer := range layers {
		files = append(files, "-f", p.write(fmt.Sprint(i), layer))
	}
	all := p.from(`
- configMap: {name: infra}
- secret: {name: api}
- file: ../../env/prod.yaml
- inline: "probe: {http: null}"
- {secret: {name: absent}, optional: true}`)
	all.equalsHelm(files...)
	// The Role would let lookup read infra.
	all.renders("password: YWJj", `lookup: "{}"`, `applications: "true"`)

	p.given("releaseName", "shop").given("namespace", "elsewhere").equalsHelm("--name-template", "shop", "--namespace", "elsewhere")
	p.given("skipCrds", "true").given("skipTests", "true").equalsHelm("--include-crds=false", "--skip-tests")
	p.from("- inline: {pin: x}").given("skipSchemaValidation", "true").equalsHelm("--set", "pin=x", "--skip-schema-validation")
	p.with("ARGOCD_APP_NAME", "team_web").equalsHelm()
	for _, version := range []string{"1.30+", "v1.30.2-eks-1"} {
		p.with("KUBE_VERSION", version).renders("kube: v1.30")
	}
	extra := func(name string) string {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {a: '{{ untouched }}'}\n"
	}
	p.given("extraManifests", []string{extra("one"), extra("two")}).renders("name: web", extra("one"), extra("two"))
	p.given("extraManifests", extra("one")).renders(extra("one"))
}

func TestPluginRefusesBadInput(t *testing.T) {
	p := newPluginRun(t)
	p.publish("Secret", "pin", "shop", "pin: CANARY")
	p.publish("Secret", "broken", "shop", "a: *CANARY")
	p.given("valueSources", "[]").fails(`unknown parameter "valueSources"`, `Did you mean "valuesSources"`)
	p.from("[]").from("[]").fails("given twice")
	p.given("valuesSources", []string{"a"}).fails("as `string:`")
	p.given("skipCrds", "yes please").fails(`must be "true" or "false"`)
	p.given("extraManifests", "just text").fails("the document at line 1 is not a Kubernetes object")
	p.with("ARGOCD_APP_PARAMETERS", "{").fails("not a JSON list")
	p.with("ARGOCD_APP_NAME", strings.Repeat("a", 54)).fails("the release name", "is not valid; use at most 53 lower-case letters")
	p.with("HELMBRIDGE_ALLOW_REMOTE_SCHEMAS", "perhaps").fails("must be true or false")
	p.from("- configmap: {name: a}").fails("valuesSources[0]", `unknown key "configmap"`, `Did you mean "configMap"`)
	p.from("- configMap: {name: absent}").fails("ConfigMap " + p.namespace + "/absent does not exist")
	p.from("- secret: {name: pin, key: domains}").fails(`has no key "domains"`)
	p.from("- secret: {name: pin}").fails("pin: must match the pattern")
	p.from("- secret: {name: broken}").fails("Secret " + p.namespace + "/broken")
}

func TestPluginEmptyRender(t *testing.T) {
	p := newPluginRun(t)
	testenv.Check(t, cmp.Or(os.RemoveAll(filepath.Join(p.chart, "templates")), os.RemoveAll(filepath.Join(p.chart, "crds"))))
	p.write("repo/charts/app/templates/none.yaml", "# only a comment\n")
	p.fails("rendered no objects", "allowEmpty")
	if objects := testenv.Manifests(t, p.given("allowEmpty", "true").renders()); len(objects) > 0 {
		t.Errorf("got %v", objects)
	}
}

func TestPluginTenancy(t *testing.T) {
	p := newPluginRun(t)
	p.publish("Secret", "theirs", "shop-2,other", "tag: CANARY")
	p.publish("ConfigMap", "nobodys", "", "tag: CANARY")
	p.publish("ConfigMap", "public", "*", "tag: public")
	const denied = `is not granted to the project "shop"`
	p.from("- configMap: {name: public}").renders(`tag: "public"`)
	p.from("- {secret: {name: theirs}, optional: true}").fails(denied)
	p.from("- configMap: {name: nobodys}").fails(denied)
	if p.from("- secret: {name: theirs, key: absent}").fails() != p.from("- secret: {name: theirs}").fails() {
		t.Error("a refusal tells which keys exist")
	}
	theirs := p.from("- secret: {name: theirs}")
	theirs.with("ARGOCD_APP_PROJECT_NAME", "other").renders("CANARY")
	theirs.with("ARGOCD_ENV_ARGOCD_APP_PROJECT_NAME", "other").with("ARGOCD_APP_NAMESPACE", "other").fails(denied)
	p.from("- configMap: {name: public}").with("ARGOCD_APP_PROJECT_NAME", "").fails("project is not known")
	p.with("ARGOCD_APP_PROJECT_NAME", "../shop").fails("not a valid name")
	p.from("- {configMap: {name: public, namespace: default}, optional: true}").fails("permission denied")
}

func TestPluginFilesStayInsideTheSource(t *testing.T) {
	p := newPluginRun(t)
	outside := p.write("neighbour/values.yaml", "tag: CANARY")
	p.write("repo/env/prod.yaml", "tag: prod")
	testenv.Check(t, os.Symlink(outside, filepath.Join(p.top, "repo/env/link.yaml")))
	p.from("- file: /env/prod.yaml").renders(`tag: "prod"`)
	p.from("- {file: ../../../neighbour/values.yaml, optional: true}").fails("outside this source")
	p.from("- {file: ../../env/link.yaml, optional: true}").fails("path escapes from parent")
	p.from("- file: " + outside).fails("does not exist")
	p.from("- file: $values/s.yaml").fails("no files of other sources", "ConfigMap or Secret")

	// A chart from a repository has no path, and is its own root.
	pulled := p.with("ARGOCD_APP_SOURCE_PATH", "")
	pulled.from("- file: values.yaml").equalsHelm()
	pulled.from("- file: ../../env/prod.yaml").fails("outside this source")

	link := filepath.Join(p.chart, "templates/link.yaml")
	testenv.Check(t, os.Symlink(outside, link))
	p.fails("cannot follow the symbolic link templates/link.yaml")
	testenv.Check(t, os.Remove(link))
	p.write("neighbour/Chart.yaml", "{apiVersion: v2, name: neighbour, version: 1.0.0}")
	p.dependOn("neighbour", "file://../../../neighbour")
	p.fails("dependency neighbour", "is outside", "the only folder that may be read")
}

func TestPluginRefusesSourceOverrides(t *testing.T) {
	p := newPluginRun(t)
	p.write("repo/charts/app/.argocd-source.yaml", "helm: {releaseName: a}")
	p.renders("name: web")
	p.write("repo/charts/app/.argocd-source-web.yaml", "Plugin: {name: helmbridge}")
	p.with("ARGOCD_ENV_HELMBRIDGE_ALLOW_SOURCE_OVERRIDES", "true").fails(".argocd-source-web.yaml sets plugin")
	p.with("HELMBRIDGE_ALLOW_SOURCE_OVERRIDES", "true").renders("name: web")
}

func TestPluginKeysArePerProject(t *testing.T) {
	p := newPluginRun(t)
	for key, fixture := range map[string]string{"shop.age": "age1.key", "shop.pgp": "pgp.key", "shop.git-crypt": "git-crypt.key", "other.age": "age2.key"} {
		p.write("keys/"+key, testenv.ReadEncrypted(t, fixture))
	}
	for _, name := range []string{"age.yaml", "pgp.yaml", "git-crypt.yaml"} {
		p.write("repo/"+name, testenv.ReadEncrypted(t, name))
	}
	p.publish("ConfigMap", "sealed", "*", testenv.ReadEncrypted(t, "age.yaml"))
	// The keys of sops' own environment serve no project.
	other := p.with("ARGOCD_APP_PROJECT_NAME", "other").with("SOPS_AGE_KEY_FILE", testenv.Encrypted("age1.key"))
	for source, plaintext := range map[string]string{
		"file: secrets:///age.yaml":                  "CANARY-sops-7f3a9c",
		"configMap: {name: sealed}, decrypt: sops":   "CANARY-sops-7f3a9c",
		"file: /pgp.yaml, decrypt: sops":             "CANARY-token",
		"file: /git-crypt.yaml, decrypt: git-crypt ": "CANARY-gitcrypt-c60b",
	} {
		p.from("- {" + source + "}").renders(plaintext)
		other.from("- {" + source + ", optional: true}").fails(`only the keys of the project "other"`)
	}
	p.from("- file: /age.yaml").fails("encrypted with sops")
	p.from("- {file: ../../../keys/shop.age, targetPath: tag}").fails("outside this source")
}

func (p *pluginRun) dependOn(name, repository string) {
	metadata := fmt.Sprintf("{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: %s, version: 1.0.0, repository: %q}]}", name, repository)
	p.write("repo/charts/app/Chart.yaml", metadata)
}

func TestPluginBuildsDependencies(t *testing.T) {
	p := newPluginRun(t)
	p.write("repo/charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}")
	p.write("repo/charts/sub/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-sub}}\n")
	sub := filepath.Join(p.top, "repo/charts/sub")
	p.dependOn("sub", "file://../sub")
	want := p.renders("from-sub")

	login := chartserver.Options{Username: "robot", Password: "CANARY-login", TLS: true}
	classic, registry := testenv.Must(chartserver.NewRepository(login, sub))(t), testenv.Must(chartserver.NewRegistry(login, sub))(t)
	t.Cleanup(classic.Close)
	t.Cleanup(registry.Close)
	for _, server := range []*chartserver.Server{&classic.Server, &registry.Server} {
		p.dependOn("sub", server.URL)
		logins := fmt.Sprintf("- {url: %[1]q, ca: %[2]q, projects: [shop], username: robot, password: CANARY-login}\n"+
			"- {url: %[1]q, ca: %[2]q, projects: [other]}", server.URL, server.CA)
		private := p.with("HELMBRIDGE_REPOSITORIES_FILE", p.write("repositories.yaml", logins))
		if got := private.renders(); got != want {
			t.Errorf("from %s got\n%s\nwant\n%s", server.URL, got, want)
		}
		// The cache now has the chart, and must not serve it without the login.
		private.with("ARGOCD_APP_PROJECT_NAME", "other").fails("gives plugins no repository credentials", "HELMBRIDGE_REPOSITORIES_FILE")
	}
	p.with("HELMBRIDGE_REPOSITORIES_FILE", p.write("repositories.yaml", "- password: [CANARY")).fails("must be a YAML list")
	p.dependOn("sub", "")
	p.fails("dependency sub: it is not in charts/ and names no repository")
}
