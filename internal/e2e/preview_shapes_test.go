package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// shapesChart has one object that depends on level, and two that go with it.
var shapesChart = map[string]string{
	"small/Chart.yaml": "{apiVersion: v2, name: small, version: 1.0.0}",
	"small/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {level: {{ .Values.level | quote }}}}
{{ if .Values.optional }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {argocd.argoproj.io/sync-options: "Validate=false,Prune=false"}}}
{{ end }}
{{ if eq .Values.level "broken" }}{{ fail (printf "no level for %s" (keys .Values.users | sortAlpha | join " and ")) }}{{ end }}`,
	"plain/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: main}}",
}

func smallChartIn(git *chartserver.Git) string {
	return fmt.Sprintf("repoURL: '%s/team/apps.git', path: small", git.URL)
}

func TestPreviewSaysWhatArgoCDWillDo(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	p.Apply(sharedWithShop("infra", `{ level = "info", optional = true }`))
	git := serveChartInGit(t, chartserver.Options{}, shapesChart)
	small := smallChartIn(git) + ", helm: {valueFiles: [$infra/values.yaml]}"
	infra := fmt.Sprintf("repoURL: '%s/shop/infra.git', ref: infra", previewServerURL)
	plain := fmt.Sprintf("repoURL: '%s/team/apps.git', path: plain", git.URL)
	commit := gitcommit.New(map[string][]byte{"values.yaml": []byte(p.configMap("infra").Data["values.yaml"])}).ID
	p.addApp("a-earlier", "shop", fmt.Sprintf("sources: [{%s}, {%s}, {%s}]", plain, small, infra))
	p.addApp("b-later", "shop", fmt.Sprintf("sources: [{%s}, {%s}, {%s}]", small, infra, plain))
	p.addApp("c-pinned", "shop", fmt.Sprintf("sources: [{%s}, {%s, targetRevision: '%s'}]", small, infra, commit))

	const changes = " ~ ConfigMap prod/main: data.level ! ConfigMap prod/kept: is no longer rendered, but stays because of Prune=false "
	testenv.Contains(t, p.plan(sharedWithShop("infra", `{ level = "debug", optional = false }`)), "changes 2 of 3 Applications",
		"NS/a-earlier"+changes+"NS/b-later"+changes+"sources[2] was not read", "NS/c-pinned keeps the commit")
}

func TestPreviewOfWhatIsNotAChart(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	config := func(manifest string) string {
		return fmt.Sprintf(`resource "helmbridge_config_map" "manifests" {
			  name            = "manifests"
			  argocd_projects = ["shop"]
			  data            = { "a.yaml" = %q, "values.yaml" = "a: 1", "notes.txt" = "kind: [" }
			}
			`, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {host: "+manifest+"}}")
	}
	p.Apply(config("a.example"))
	p.addApp("served", "shop", fmt.Sprintf("source: {repoURL: '%s/shop/manifests.git', path: ., directory: {recurse: true}}", previewServerURL))
	output := p.plan(config(canary))
	testenv.Contains(t, output, "NS/served ~ ConfigMap prod/settings: data.host Assumed")
	lacksAll(t, output[strings.Index(output, "Warning"):], canary)
	testenv.Contains(t, p.refused("plan", config("[")), "NS/served does not render", "invalid YAML")

	git := serveChartInGit(t, chartserver.Options{}, shapesChart)
	root := func(path string) string {
		return config("a.example") + fmt.Sprintf(`resource "helmbridge_application" "root" {
			  name        = "root"
			  destination = { namespace = "argocd" }
			  repository  = "%s/team/apps.git"
			  path        = %q
			}`, git.URL, path)
	}
	lacksAll(t, p.plan(root("plain")), "Warning")
	testenv.Contains(t, p.plan(root("charts/web")), "+ Deployment")
	private := serveChartInGit(t, chartserver.Options{Username: "bot", Password: canary}, shapesChart)
	lacksAll(t, p.plan(strings.Replace(root("plain"), git.URL, private.URL, 1)), "Warning")
}

func TestPreviewDecryptsAsHelmSecrets(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	p.Env = append(p.Env, "SOPS_AGE_KEY_FILE="+testenv.Encrypted("age1.key"))
	p.Apply(sharedWithShop("infra", `{ level = "info" }`))
	git := serveChartInGit(t, chartserver.Options{}, shapesChart)
	testenv.Must(git.Commit("team/apps", map[string]string{"small/secrets.yaml": testenv.ReadEncrypted(t, "age.yaml")}))(t)
	p.addApp("web", "shop", byGit(smallChartIn(git), "infra", "valueFiles: ['secrets://secrets.yaml', $infra/values.yaml]"))
	output := p.plan(sharedWithShop("infra", `{ level = "debug" }`))
	testenv.Contains(t, output, "NS/web ~ ConfigMap prod/main: data.level")
	lacksAll(t, output, "CANARY")
}

func TestHidingLeavesOurOwnWords(t *testing.T) {
	p := newPreviewStage(t, `preview = "warn"`)
	config := func(level string) string {
		return sharedWithShop("infra", "{ level = "+level+" }") + `resource "helmbridge_secret" "users" {
			  name            = "users"
			  argocd_projects = ["shop"]
			  values          = { users = { t = "p1", render = "p2", chart = "p3", must = "p4", string = "p5" } }
			}`
	}
	p.Apply(config(`"info"`))
	git := serveChartInGit(t, chartserver.Options{}, shapesChart)
	testenv.Must(git.Commit("team/apps", map[string]string{"small/values.schema.json": `{"properties": {"level": {"pattern": "^[a-z]+$"}}}`}))(t)
	p.addApp("web", "shop", p.bySidecar(smallChartIn(git), "configMap: {name: infra}", "secret: {name: users}"))
	testenv.Contains(t, p.plan(config(`"X"`)), "NS/web does not render: chart small: the values do not meet the chart's schema: - level: must match the pattern")
	testenv.Contains(t, p.plan(config(`"broken"`)), "NS/web does not render: chart small: small/templates/a.yaml", "the chart called fail")
}

func TestPreviewOfSourcesThatAProjectInherits(t *testing.T) {
	p := newPreviewStage(t, `preview = "warn"`)
	config := func(level string) string {
		return strings.Replace(sharedWithShop("infra", `{ logLevel = "`+level+`" }`), `"shop"`, `"*"`, 1)
	}
	p.Apply(config("info"))
	p.cluster.Submit(t, p.namespace, fmt.Sprintf(`
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: scoped}, spec: {}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: member, labels: {team: a}}, spec: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {globalProjects: "[{projectName: shop, labelSelector: {matchLabels: {team: a}}}]"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: repo, labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {project: scoped, url: %q}}`,
		p.repo.URL))
	for _, project := range []string{"scoped", "member", "narrow"} {
		p.addApp(project, project, p.bySidecar(p.chart(), "configMap: {name: infra}"))
		p.apps.Merge(project, "status: {sync: {status: Synced}}")
	}
	testenv.Contains(t, p.plan(config("debug")), "NS/member ~ Deployment", "NS/scoped ~ Deployment", "NS/narrow cannot be previewed: no AppProject")
}
