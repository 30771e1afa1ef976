package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const applicationAddress = "helmbridge_application.app"

func applicationHCL(arguments ...string) string {
	return `resource "helmbridge_application" "app" {
  name        = "app"
  destination = { namespace = "shop" }
  repository  = "oci://registry.example/charts"
  chart       = "shop"
  version     = "1.0.0"
` + strings.Join(arguments, "\n") + "\n}\n"
}

func grantedHCL(name, tag, projects string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" %[1]q {\n name = %[1]q\n values = { tag = %[2]q }\n argocd_projects = %[3]s\n}\n", name, tag, projects)
}

func TestApplicationPlansOffline(t *testing.T) {
	t.Parallel()
	large := `values_sources = [{ inline = { a = format("%066000d", 0) } }]`
	const native = `delivery = "native"`
	run(t,
		refused(applicationHCL(native, `values_sources = [{ secret = { name = "a" } }]`), "values_sources[0] is secret"),
		refused(applicationHCL(native, `values_sources = [{ inline = {} }, { file = "secrets://a.yaml" }]`), "values_sources[1] is secret"),
		refused(applicationHCL(native, `extra_manifests = ["a: b"]`), `needs delivery = "plugin"`),
		refused(applicationHCL(large), "64 KiB"),
		refused(applicationHCL(native, large), "64 KiB"),
		refused(applicationHCL(`spec = { source = { helm = {} } }`), "spec sets source.helm"),
		refused(applicationHCL(`spec = "text"`), "must be an object"),
		refused(applicationHCL(`spec = { revisionHistoryLimit = 1e400 }`), "too large"),
		refused(applicationHCL(`path = "charts/shop"`), "Invalid Attribute Combination"),
		resource.TestStep{Config: applicationHCL(`values_sources = [{ secret = { name = "a" } }]`), PlanOnly: true, ExpectNonEmptyPlan: true},
	)
}

func TestApplicationKeepsItsSourceBesideArgumentsOfEachType(t *testing.T) {
	f := newFixture(t).withArgoCD()
	run(t, resource.TestStep{
		Config: f.config(applicationHCL("timeout = 5", "wait = false", `labels = { a = "b" }`, `api_versions = ["v1"]`, "spec = { revisionHistoryLimit = 3 }")),
		Check:  resource.ComposeTestCheckFunc(f.holds("spec.source.targetRevision", `"1.0.0"`), f.holds("spec.revisionHistoryLimit", "3")),
	})
}

func TestApplicationOnAClusterOfTheSameApply(t *testing.T) {
	f := newFixture(t).withArgoCD()
	config := f.config(fmt.Sprintf("resource \"terraform_data\" \"cluster\" { input = %q }\n", f.Kubeconfig) +
		grantedHCL("infra", "1", `["shop"]`) + applicationHCL(`delivery = "native"`, `values_sources = [helmbridge_config_map.infra.ref]`))
	run(t, resource.TestStep{
		Config: f.connectedBy("config_path = terraform_data.cluster.output", config),
		Check:  f.holds("spec.source.helm", `{"values":"tag: \"1\"\n"}`),
	})
}

func TestApplicationWithoutTheCRD(t *testing.T) {
	f := newFixture(t).withArgoCD()
	run(t, resource.TestStep{
		Config:      f.connectedBy(fmt.Sprintf("host = %q", f.Proxy(t, testenv.WithoutArgoCD)), f.config(applicationHCL())),
		ExpectError: says("Install Argo CD first"),
	})
}

func TestApplicationDrift(t *testing.T) {
	f := newFixture(t).withArgoCD()
	config := f.config(applicationHCL(`labels = { team = "a" }`, `release_name = "web"`, `skip_crds = true`, `extra_manifests = ["a: b"]`,
		`values_sources = [{ secret = { name = "api" }, optional = true }]`,
		`spec = { revisionHistoryLimit = 3, info = [], ignoreDifferences = null, syncPolicy = { automated = { prune = false } } }`))
	written := f.holds("spec.source", `{"chart":"shop","plugin":{"name":"helmbridge","parameters":[`+
		`{"name":"releaseName","string":"web"},`+
		`{"name":"skipCrds","string":"true"},`+
		`{"name":"valuesSources","string":"- optional: true\n  secret:\n    key: values.yaml\n    name: api\n"},`+
		`{"array":["a: b"],"name":"extraManifests"}`+
		`]},"repoURL":"registry.example/charts","targetRevision":"1.0.0"}`)
	after := func(patch string, action plancheck.ResourceActionType, check resource.TestCheckFunc) resource.TestStep {
		return resource.TestStep{
			PreConfig:        func() { f.apps.Merge("app", patch) },
			Config:           config,
			ConfigPlanChecks: f.plans(applicationAddress, action),
			Check:            check,
		}
	}
	const noDrift = `{metadata: {annotations: {argocd.argoproj.io/refresh: hard}}, operation: {sync: {}}, status: {sync: {status: Synced}},
spec: {info: null, syncPolicy: {automated: {prune: null}}, source: {plugin: {env: [{name: HELMBRIDGE_REFRESH, value: a}]}}}}`
	run(t,
		resource.TestStep{Config: config, Check: written},
		after(`{metadata: {labels: {team: b}}, spec: {source: {targetRevision: 2.0.0, helm: {}}, sources: [{chart: a}]}}`, plancheck.ResourceActionUpdate,
			resource.ComposeTestCheckFunc(written, f.holds("metadata.labels.team", `"a"`), f.holds("spec.sources", "null"))),
		after(`spec: {syncPolicy: null}`, plancheck.ResourceActionUpdate, f.holds("spec.syncPolicy", `{"automated":{"prune":false}}`)),
		after(noDrift, plancheck.ResourceActionNoop, nil),
		resource.TestStep{
			// With a status, the write would wait for a controller that does not run.
			PreConfig: func() { f.apps.Merge("app", "status: null") },
			Config:    f.config(applicationHCL()),
			Check:     resource.ComposeTestCheckFunc(f.holds("metadata.labels", "null"), f.holds("spec.revisionHistoryLimit", "null")),
		},
	)
}

func TestApplicationDelivery(t *testing.T) {
	f := newFixture(t).withArgoCD()
	file := filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"a.yaml": "size: 1"}), "a.yaml")
	config := func(delivery, tag string) string {
		return f.config(grantedHCL("infra", tag, `["shop"]`) + applicationHCL(fmt.Sprintf("delivery = %q", delivery),
			fmt.Sprintf(`values_sources = [helmbridge_config_map.infra.ref, { file = %q }, { inline = { probe = null } }]`, file)))
	}
	native := func(size int) resource.TestCheckFunc {
		return resource.ComposeTestCheckFunc(
			f.holds("spec.source.plugin", "null"),
			f.holds("spec.source.helm", fmt.Sprintf(`{"values":"probe: null\nsize: %d\ntag: b\n"}`, size)),
		)
	}
	namesTheRevision := func(s *terraform.State) error {
		revision := s.RootModule().Resources["helmbridge_config_map.infra"].Primary.Attributes["revision"]
		testenv.Contains(t, fmt.Sprint(testenv.Field(f.apps.Get("app"), "spec.source.plugin.parameters")), revision)
		return resource.ComposeTestCheckFunc(f.holds("spec.source.helm", "null"), f.holds("spec.source.plugin.env", "null"))(s)
	}
	run(t,
		resource.TestStep{Config: config("plugin", "a"), Check: namesTheRevision},
		resource.TestStep{Config: config("plugin", "b"), Check: namesTheRevision},
		resource.TestStep{
			PreConfig: func() { f.apps.Merge("app", "spec: {source: {plugin: {env: [{name: OTHERS, value: a}]}}}") },
			Config:    config("native", "b"), Check: native(1),
		},
		resource.TestStep{PreConfig: func() { testenv.Check(t, os.WriteFile(file, []byte("size: 2"), 0o600)) }, Config: config("native", "b"), Check: native(2)},
		resource.TestStep{Config: config("plugin", "b"), Check: namesTheRevision},
	)
}

func TestApplicationWait(t *testing.T) {
	f := newFixture(t).withArgoCD()
	var status atomic.Pointer[unstructured.Unstructured]
	f.apps.Answer(func(app *unstructured.Unstructured) {
		app.Object["status"] = status.Load().DeepCopy().Object
		_ = unstructured.SetNestedField(app.Object, testenv.Field(app, "spec.source"), "status", "sync", "comparedTo", "source")
		_ = unstructured.SetNestedField(app.Object, testenv.Field(app, "spec.source"), "status", "operationState", "syncResult", "source")
	})
	// Without the sidecar no secret is in play, so Argo CD's messages show.
	const native = "wait = true\ndelivery = \"native\""
	step := func(answer, arguments string, message ...string) resource.TestStep {
		s := resource.TestStep{PreConfig: func() { status.Store(testenv.Manifests(t, answer)[0]) }, Config: f.config(applicationHCL(native, arguments))}
		if message != nil {
			s.ExpectError = says(message...)
		}
		return s
	}
	const changed = "skip_tests = true"
	retry := step("sync: {status: Synced}", changed)
	retry.ConfigPlanChecks = f.plans(applicationAddress, plancheck.ResourceActionUpdate)
	run(t,
		step("sync: {status: Synced}", ""),
		// The status still says Synced when the change is written.
		step("conditions: [{type: ComparisonError, message: no such chart}]", changed, "does not render: no such chart"),
		step("{sync: {status: Synced}, operationState: {phase: Failed, message: a hook failed}}", changed, "the sync failed: a hook failed"),
		retry,
		step("sync: {status: OutOfSync}", "timeout = 3", "/app: unconfirmed", "nobody has synced it"),
	)
}

func TestApplicationDestroy(t *testing.T) {
	f := newFixture(t).withArgoCD()
	const cascade = "[resources-finalizer.argocd.argoproj.io/background, pre-delete-finalizer.argocd.argoproj.io]"
	run(t,
		resource.TestStep{Config: f.config(applicationHCL())},
		resource.TestStep{PreConfig: func() { f.apps.Merge("app", "metadata: {finalizers: "+cascade+"}") }, Config: f.config(""), Check: f.holds("spec", "null")},
		resource.TestStep{Config: f.config(applicationHCL("delete_workloads = true", "timeout = 5")), Check: f.holds("metadata.finalizers", "null")},
		// No controller deletes the workloads here.
		resource.TestStep{
			PreConfig: func() {
				f.apps.Merge("app", "status: {conditions: [{type: DeletionError, message: the cluster is unreachable}]}")
			},
			Config:      f.config(""),
			ExpectError: says("waits for Argo CD to finish resources-finalizer", "DeletionError"),
		},
		resource.TestStep{PreConfig: func() { f.apps.Merge("app", "metadata: {finalizers: null}") }, Config: f.config(""), Check: f.holds("spec", "null")},
	)
}

func TestApplicationImport(t *testing.T) {
	f := newFixture(t).withArgoCD()
	f.Submit(t, f.namespace, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app},
spec: {revisionHistoryLimit: 3, destination: {name: in-cluster}, source: {path: shop, helm: {valuesObject: {a: 1}}}}}`)
	config := f.config(applicationHCL(`delivery = "native"`, `values_sources = [{ inline = { a = 2 } }]`))
	run(t,
		resource.TestStep{Config: config, ExpectError: says("already exists", "terraform import helmbridge_application.<name> "+f.namespace+"/app")},
		resource.TestStep{
			Config:           config + "import {\n to = helmbridge_application.app\n id = \"app\"\n}",
			ConfigPlanChecks: f.plans(applicationAddress, plancheck.ResourceActionUpdate),
			Check: f.holds("spec", `{"destination":{"namespace":"shop","server":"https://kubernetes.default.svc"},"project":"default","revisionHistoryLimit":3,`+
				`"source":{"chart":"shop","helm":{"values":"a: 2\n"},"repoURL":"registry.example/charts","targetRevision":"1.0.0"}}`),
		},
	)
}
