package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestPreviewListsObjectsAndFields(t *testing.T) {
	p := newPreviewStage(t, `preview = "warn"`)
	p.Apply(sharedWithShop("infra", `{ logLevel = "info", oldTypo = 1 }`))
	p.addApp("sidecar", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "inline: {tls: {generate: true}}"))
	p.addApp("native", "shop", byGit(p.chart(), "infra", "valueFiles: [$infra/values.yaml], parameters: [{name: logLevel, value: warn}]"))
	p.addApp("overrides-all", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}",
		"inline: {logLevel: warn, service: {enabled: false}, settings: {enabled: true}, replicaCont: null}"))
	p.addApp("stranger", "other", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.addApp("unadmitted", "narrow", p.bySidecar(p.chart(), "configMap: {name: infra}"))

	var lists atomic.Int64
	p.through(`preview = "warn"`, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/apis") {
				lists.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	})
	p.Converged()
	if lists.Load() != 0 || p.repo.Requests("") != 0 {
		t.Errorf("a plan without changes made %d more requests to the cluster, and %d for charts", lists.Load(), p.repo.Requests(""))
	}

	changed := sharedWithShop("infra", `{ logLevel = "debug", oldTypo = 1, replicaCont = 2, service = { enabled = true }, settings = { enabled = false } }`)
	output := p.plan(changed)
	const kept = "does not prune by itself, so what is removed stays in the cluster\n"
	const typo = "lint: replicaCont (set by %s) is not a key that the chart knows; the nearest is replicaCount\n"
	testenv.Contains(t, output, "Warning: ConfigMap NS/infra changes 2 of 3 Applications", `
		NS/native
		  - ConfigMap prod/native-settings
		  + Service prod/native
		  `+kept+fmt.Sprintf(typo, "helm.valueFiles[0]: file $infra/values.yaml"), `
		NS/sidecar
		  - ConfigMap prod/sidecar-settings
		  ~ Deployment prod/sidecar: spec.template.spec.containers[0].args (restarts pods)
		  + Service prod/sidecar
		  ! Secret prod/sidecar-tls: data differs on every render
		  `+kept+fmt.Sprintf(typo, "valuesSources[0]: ConfigMap NS/infra"),
		"Assumed: Helm 3 and Kubernetes 1.", "; Helm 4 and Kubernetes 1.")
	lacksAll(t, output, "stranger", "unadmitted", "lint: oldTypo", "Deployment prod/overrides-all")
	if index, archive := p.repo.Requests("index.yaml"), p.repo.Requests(".tgz"); index != 1 || archive != 1 {
		t.Errorf("the index was fetched %d times and the chart %d times, want each once", index, archive)
	}

	p.through(`preview = "off"`, func(next http.Handler) http.Handler { return next })
	output = p.plan(changed)
	testenv.Contains(t, output, "Warning: Application NS/native: overridden", "logLevel loses to helm.parameters[0]")
	lacksAll(t, output, "changes 2 of 3", "NS/sidecar")
}

func TestEnforceStopsABreakingValue(t *testing.T) {
	p := newPreviewStage(t, `preview = "warn"`)
	p.Apply(sharedWithShop("infra", `{ logLevel = "info" }`))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	p.addApp("broken", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "inline: {replicaCount: many}"))

	bad := sharedWithShop("infra", `{ logLevel = 7 }`)
	const cause = "NS/web does not render: chart web: the values do not meet the chart's schema: - logLevel"
	testenv.Contains(t, p.plan(bad), "Warning: ConfigMap NS/infra changes 1 of 2 Applications, and may change 1 more", cause, "must be of type string")

	p.argoCD(`preview = "enforce"`)
	testenv.Contains(t, p.refused("plan", bad), "Error: ConfigMap NS/infra changes 1 of 2", cause, "list the refs in a helmbridge_refresh")
	testenv.Contains(t, p.plan(sharedWithShop("infra", `{ logLevel = "debug" }`)), "NS/broken does not render here, with or without the change")

	// A value that is unknown at plan is checked before the write.
	late := func(input string) string {
		return fmt.Sprintf("resource \"terraform_data\" \"late\" { input = %s }\n", input) +
			sharedWithShop("infra", `{ logLevel = terraform_data.late.output, replicaCount = terraform_data.late.output }`)
	}
	testenv.Contains(t, p.plan(late("7")), "NS/web cannot be previewed until the apply. With placeholders for the unknown values it does not render")
	testenv.Contains(t, p.refused("apply -auto-approve", late("7")), "Error: ConfigMap NS/infra changes 1 of 2", cause)
	if got := p.configMap("infra").Data["values.yaml"]; got != "logLevel: info\n" {
		t.Errorf("the ConfigMap holds %q", got)
	}
}

func TestPreviewOfUnknownValues(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	secret := func(inline string) string {
		return fmt.Sprintf(`
			resource "helmbridge_secret" "api" {
			  name            = "api"
			  argocd_projects = ["shop"]
			  values_sources  = [{ inline = { settings = { greeting = %s } } }]
			}`, inline)
	}
	p.Apply(sharedWithShop("infra", `{ logLevel = "info", replicaCount = 1 }`) + secret(`"hi"`))
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "secret: {name: api}"))
	const late = "resource \"terraform_data\" \"late\" { input = 3 }\n"

	const unknownValues = `{ logLevel = terraform_data.late.id, replicaCount = terraform_data.late.output }`
	output := p.plan(late + sharedWithShop("infra", unknownValues) + secret("terraform_data.late.id"))
	testenv.Contains(t, output,
		"~ Deployment prod/web: spec.replicas, spec.template.spec.containers[0].args (restarts pods)",
		"Warning: Secret NS/api changes 1 of 1 Application", "~ ConfigMap prod/web-settings: data.greeting",
		"Placeholders stand for the values that are not known until the apply")

	output = p.plan(late + sharedWithShop("infra", `yamlencode({ logLevel = terraform_data.late.id })`) + secret(`"hi"`))
	testenv.Contains(t, output, "changes 0 of 1 Application, and may change 1 more", "NS/web cannot be previewed: the new content is not known until the apply")
}

func TestRefreshPreviewsItsObjectsTogether(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	objects := func(required, name string) string {
		return sharedWithShop("first", fmt.Sprintf("{ tls = { required = %s } }", required)) +
			sharedWithShop("second", fmt.Sprintf("{ tls = { name = %s }, replicaCount = 2 }", name))
	}
	const refresh = `resource "helmbridge_refresh" "both" { values_sources = [helmbridge_config_map.first.ref, helmbridge_config_map.second.ref] }` + "\n"
	p.Apply(objects("false", `""`) + refresh)
	p.addApp("web", "shop", p.bySidecar(p.chart(), "configMap: {name: first}", "configMap: {name: second}"))

	together := objects("true", `"shop"`) + refresh
	testenv.Contains(t, p.refused("plan", together), "Error: ConfigMap NS/first changes 1 of 1", "templates/settings.yaml:20", "set refresh = false")
	p.argoCD(`preview = "enforce", refresh = false`)
	output := p.plan(together)
	testenv.Contains(t, output, "Warning: The refresh for ConfigMap NS/first, ConfigMap NS/second changes 0 of 1 Application")
	lacksAll(t, output, "Warning: ConfigMap")
	if strings.Count(output, "refresh_pending") != 1 {
		t.Errorf("only the helmbridge_refresh can leave a refresh pending:\n%s", output)
	}

	// Here the objects are written first. Their refresh is stopped, and by the next apply again.
	late := "resource \"terraform_data\" \"late\" { input = \"\" }\n" + objects("true", "terraform_data.late.output") + refresh
	testenv.Contains(t, p.refused("apply -auto-approve", late), "Error: The refresh for ConfigMap NS/first", "until then no Application is refreshed")
	p.apps.Merge("web", "status: "+testenv.StatusHealthy)
	testenv.Contains(t, p.refused("plan", late), "Error: The refresh for ConfigMap NS/first", "NS/web does not render: chart web")
}

func TestApplicationPreviewsItsOwnChange(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	testenv.Check(t, p.repo.Publish(previewChart, "1.1.0"))
	testenv.Check(t, p.repo.Publish(testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: web, version: 2.0.0}",
		"values.yaml":      "logLevels: info",
		"templates/a.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}",
	}), ""))
	config := func(delivery, version, logLevel, more string) string {
		return sharedWithShop("infra", "{ logLevel = "+logLevel+" }") + fmt.Sprintf(`
			resource "helmbridge_application" "web" {
			  name           = "web"
			  project        = "shop"
			  destination    = { namespace = "prod" }
			  repository     = %q
			  chart          = "web"
			  version        = %q
			  delivery       = %q
			  values_sources = [helmbridge_config_map.infra.ref]
			  %s
			}`, p.repo.URL, version, delivery, more)
	}
	testenv.Contains(t, p.plan(config("plugin", "1.0.0", `"info"`, "")),
		"Warning: Application NS/web changes 2 objects", "+ ConfigMap prod/web-settings + Deployment prod/web")

	for _, delivery := range []string{"plugin", "native"} {
		p.Apply(config(delivery, "1.0.0", `"info"`, ""))
		lacksAll(t, p.plan(config(delivery, "1.0.0", `"info"`, `labels = { team = "a" }`)), "Warning")
		testenv.Contains(t, p.plan(config(delivery, "1.1.0", `"debug"`, "")), "Warning: Application NS/web changes 1 object",
			"~ Deployment prod/web: spec.template.spec.containers[0].args, spec.template.spec.containers[0].image (restarts pods)")
		testenv.Contains(t, p.refused("plan", config(delivery, "1.0.0", "7", "")), "Error: ", "must be of type string")
	}
	moved := strings.Replace(config("native", "1.0.0", `"info"`, ""), `"prod"`, `"next"`, 1)
	testenv.Contains(t, p.plan(moved), "+ Deployment next/web", "- Deployment prod/web")
	testenv.Contains(t, p.plan(config("native", "2.0.0", `"info"`, "")),
		"+ ClusterRole reader - ConfigMap prod/web-settings - Deployment prod/web", "lint: logLevel (set by helm.values) is not a key that the chart knows")
	testenv.Contains(t, p.refused("plan", config("native", "9.0.0", `"info"`, "")), "Error: Application NS/web stops rendering",
		`no version matches "9.0.0"`)
}

func TestPreviewCutsLongLists(t *testing.T) {
	p := newPreviewStage(t, `preview = "warn"`)
	p.Apply(sharedWithShop("infra", `{ logLevel = "info" }`))
	for i := range 23 {
		p.addApp(fmt.Sprintf("web-%02d", i), "shop", p.bySidecar(p.chart(), "configMap: {name: infra}"))
	}
	p.addApp("web-99", "shop", p.bySidecar(p.chart(), "configMap: {name: infra}", "inline: {tls: {required: true}}"))
	output := p.plan(sharedWithShop("infra", `{ logLevel = "debug" }`))
	testenv.Contains(t, output, "changes 23 of 24 Applications", "NS/web-19", "and 4 more Applications")
	lacksAll(t, output, "NS/web-20")
}

func TestEnforceFailsOnWhatIsWithdrawnButNotOnWhatIsUndecided(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	application := fmt.Sprintf(`
		resource "helmbridge_application" "web" {
		  name           = "web"
		  project        = "shop"
		  destination    = { namespace = "prod" }
		  repository     = %q
		  chart          = "web"
		  version        = "1.0.0"
		  values_sources = [helmbridge_config_map.infra.ref]
		}`, p.repo.URL)
	granted := sharedWithShop("infra", `{ logLevel = "info" }`)
	p.Apply(granted + application)
	testenv.Contains(t, p.refused("plan", strings.Replace(granted, `"shop"`, `"other"`, 1)+application), "loses a grant, but is still used")

	const late = "resource \"terraform_data\" \"late\" { input = \"shop\" }\n"
	second := strings.Replace(sharedWithShop("second", "{ replicaCount = 2 }"), `"shop"`, "terraform_data.late.output", 1)
	both := strings.Replace(application, "infra.ref", "infra.ref, helmbridge_config_map.second.ref", 1)
	testenv.Contains(t, p.plan(late+granted+second+both), "cannot be previewed until the apply")
}
