//go:build upgrade

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// These releases are built by .ci/tools from their commits.
const (
	firstRelease  = "6882364"
	secondRelease = "92deadf"
	lastRelease   = "302a47e"
)

// useRelease makes the stage run a released build until the returned function is called.
func (s *stage) useRelease(commit string) (upgrade func()) {
	releasedBinary := filepath.Join(testenv.Root(), ".tools/bin/helmbridge-"+commit)
	dir := s.t.TempDir()
	testenv.Check(s.t, os.Symlink(releasedBinary, filepath.Join(dir, "terraform-provider-helmbridge")))
	config := fmt.Sprintf("provider_installation {\n dev_overrides { \"helmbridge/helmbridge\" = %q }\n}\n", dir)
	current := s.Env
	s.Env = append(slices.Clip(current), "TF_CLI_CONFIG_FILE="+filepath.Join(testenv.WriteFiles(s.t, dir, map[string]string{"rc": config}), "rc"))
	// Only the new build has this resource, which shows which of them runs.
	s.Write("probe.tf", `resource "helmbridge_wait" "probe" { applications = ["a/b"] }`)
	testenv.Contains(s.t, s.Fails("validate"), "Invalid resource type")
	testenv.Check(s.t, os.Remove(filepath.Join(s.Dir, "probe.tf")))
	return func() { s.Env = current }
}

func TestUpgradeFromEachRelease(t *testing.T) {
	for _, commit := range []string{firstRelease, secondRelease, lastRelease} {
		t.Run(commit, func(t *testing.T) { testUpgrade(t, commit) })
	}
}

func testUpgrade(t *testing.T, commit string) {
	s := newStage(t)
	apps := s.cluster.Applications(t, s.namespace)
	s.cluster.Submit(t, s.namespace, `{apiVersion: v1, kind: Secret, metadata: {name: cluster, labels: {argocd.argoproj.io/secret-type: cluster}}}`)
	s.configure(fmt.Sprintf("argocd = { namespace = %q }", s.namespace))
	config := string(testenv.Must(os.ReadFile("testdata/state/v0/main.tf"))(t)) + fmt.Sprintf(`
		resource "helmbridge_application" "bare" {
		  name        = "bare"
		  destination = { namespace = "shop" }
		  repository  = "https://git.example/shop.git"
		  path        = "chart"
		  delivery    = "plugin"
		}
		data "helmbridge_template" "t" {
		  name           = "t"
		  chart          = %q
		  values_sources = [helmbridge_config_map.object.ref]
		}
		output "manifest" { value = nonsensitive(data.helmbridge_template.t.manifest) }
		`, filepath.Join(testenv.Root(), "internal/e2e", argoCDChart))
	upgrade := s.useRelease(commit)
	s.Apply(config)
	manifest := s.output("manifest")
	pinned := string(s.secret("write-only").Data["values.yaml"])

	upgrade()
	s.Converged()
	s.Apply(config)
	if got := s.output("manifest"); got != manifest {
		t.Errorf("the release rendered\n%s\nand this build\n%s", manifest, got)
	}

	s.Apply(strings.NewReplacer(
		`removable = "1"`, "", `{ team = "shop" }`, "{}", "replicas: 3", "replicas: 4", "replicas = 3", "replicas = 5",
		`"1.4.2"`, `"1.5.0"`, `inline = "x"`, `inline = "z"`, `path        = "chart"`, `path = "moved"`,
	).Replace(config))
	s.Converged()
	for what, pair := range map[string][2]string{
		"ConfigMap's keys":   {fmt.Sprint(slices.Collect(maps.Keys(s.configMap("object").Data)), s.configMap("object").Labels), "[values.yaml] map[]"},
		"Secret's keys":      {fmt.Sprint(slices.Collect(maps.Keys(s.secret("stored").Data))), "[values.yaml]"},
		"write-only keys":    {fmt.Sprint(slices.Sorted(maps.Keys(s.secret("write-only").Data))), "[user values.yaml]"},
		"pinned password":    {string(s.secret("write-only").Data["values.yaml"]), pinned},
		"sourced Secret":     {string(s.secret("sourced").Data["values.yaml"]), "a:\n  b: z\npassword: stored\n"},
		"cluster values":     {s.secret("cluster").Annotations["values.helmbridge.io/shop"], "replicas: 5\n"},
		"plugin Application": {fmt.Sprint(testenv.Field(apps.Get("plugin"), "spec.source.targetRevision")), "1.5.0"},
		"native Application": {fmt.Sprint(testenv.Field(apps.Get("native"), "spec.source.helm.values")), "replicas: 4\n"},
		"bare Application":   {fmt.Sprint(testenv.Field(apps.Get("bare"), "spec.source.plugin.name")), "helmbridge"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %q, want %q", what, pair[0], pair[1])
		}
	}
	s.OK("destroy", "-auto-approve")
}

// Under the first release, two configurations that shared an object deleted each other's keys with each apply.
func TestUpgradeEndsAFightOverAnObject(t *testing.T) {
	first := newStage(t)
	second := &stage{testenv.NewProject(t), first.cluster, t, first.namespace}
	second.Env = append(second.Env, "KUBE_CONFIG_PATH="+first.cluster.Kubeconfig)
	second.configure()
	declare := func(data string) string {
		return "resource \"helmbridge_config_map\" \"o\" {\n name = \"o\"\n data = { " + data + " }\n}\n"
	}
	upgradeFirst := first.useRelease(firstRelease)
	upgradeSecond := second.useRelease(firstRelease)
	first.Apply(declare(`a = "1", old = "1"`))
	second.Apply(declare(`b = "1"`) + "import {\n to = helmbridge_config_map.o\n id = \"o\"\n}")
	upgradeFirst()
	upgradeSecond()

	first.Apply(declare(`a = "1", old = "1"`))
	second.Apply(declare(`b = "2"`))
	first.Apply(declare(`a = "2"`))
	if got := fmt.Sprint(first.configMap("o").Data); got != "map[a:2 b:2]" {
		t.Errorf("the object has %s", got)
	}
	second.Converged()
}

// TestUpgradeReadsEachArgumentAsBefore has the release and this build create the same things from nothing.
func TestUpgradeReadsEachArgumentAsBefore(t *testing.T) {
	s := newStage(t)
	apps := s.cluster.Applications(t, s.namespace)
	s.configure(fmt.Sprintf("argocd = { namespace = %q }", s.namespace))
	const rendering = `
		kube_version           = "1.31.0"
		api_versions           = ["example.org/v1"]
		skip_tests             = true
		skip_schema_validation = true
		values_sources         = [{ inline = { tag = "a", number = 12345678901234567890 } }, { inline = "b", target_path = "c.d" }]
		timeout                = 60
	`
	const sidecarOnly = `
		helm_version    = "4"
		extra_manifests = ["{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}"]
		patches         = [{ target = { name = "extra" }, patch = [{ op = "add", path = "/data", value = { a = "b" } }] }]
	`
	const application = `
		project      = "shop"
		destination  = { name = "prod", namespace = "shop" }
		repository   = "https://charts.example"
		chart        = "shop"
		version      = "1.*"
		release_name = "release"
		skip_crds    = true
		labels       = { a = "b" }
		annotations  = { c = "d" }
		spec         = { revisionHistoryLimit = 3 }
	`
	config := fmt.Sprintf(`
		resource "helmbridge_application" "plugin" {
		  name = "plugin" %[1]s %[2]s %[3]s
		}
		resource "helmbridge_application" "native" {
		  name     = "native"
		  delivery = "native" %[1]s %[2]s
		}
		data "helmbridge_template" "t" {
		  name         = "t"
		  namespace    = "shop"
		  chart        = %[4]q
		  include_crds = false
		  is_upgrade   = true %[2]s %[3]s
		}
		output "manifest" { value = nonsensitive(sensitive(data.helmbridge_template.t.manifest)) }
		`, application, rendering, sidecarOnly, filepath.Join(testenv.Root(), "internal/e2e", argoCDChart))
	created := func() string {
		s.Apply(config)
		defer s.OK("destroy", "-auto-approve")
		text := s.output("manifest")
		for _, name := range []string{"plugin", "native"} {
			app := apps.Get(name)
			text += fmt.Sprintln(app.Object["spec"], app.GetLabels()["a"], app.GetAnnotations()["c"])
		}
		return text
	}
	upgrade := s.useRelease(lastRelease)
	before := created()
	testenv.Contains(t, before, "name: extra", "revisionHistoryLimit:3")
	upgrade()
	if after := created(); after != before {
		t.Errorf("the release made\n%s\nand this build\n%s", before, after)
	}
}
