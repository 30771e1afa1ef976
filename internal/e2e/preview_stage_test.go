package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

var previewChart = filepath.Join(testenv.Root(), "internal/e2e/testdata/preview-chart")

// previewServerURL is only ever compared with: nobody but Argo CD connects to the server.
const previewServerURL = "http://helmbridge.invalid"

// previewStage has Applications, an AppProject and a server's Lease in the values namespace. A plan needs no controller.
type previewStage struct {
	*stage
	apps testenv.Applications
	repo *chartserver.Repository
}

func newPreviewStage(t *testing.T, settings string) *previewStage {
	return previewOn(newStage(t), settings, previewChart)
}

func previewOn(s *stage, settings string, charts ...string) *previewStage {
	p := &previewStage{s, s.cluster.Applications(s.t, s.namespace), testenv.Must(chartserver.NewRepository(chartserver.Options{}, charts...))(s.t)}
	s.t.Cleanup(p.repo.Close)
	s.cluster.ArgoCDKind(s.t, s.namespace, "AppProject")
	for name, repositories := range map[string]string{"shop": "*", "other": "*", "narrow": "https://charts.example"} {
		s.cluster.Submit(s.t, s.namespace, fmt.Sprintf(
			"{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s}, spec: {sourceRepos: [%q]}}", name, repositories))
	}
	s.cluster.AnnounceServer(s.t, s.namespace, previewServerURL)
	p.argoCD(settings)
	return p
}

// argoCD writes the provider block, with settings inside its argocd argument.
func (p *previewStage) argoCD(settings string, arguments ...string) {
	p.configure(append(arguments, fmt.Sprintf("argocd = { namespace = %q, %s }", p.namespace, settings))...)
}

func (p *previewStage) chart() string {
	return fmt.Sprintf("repoURL: %q, chart: web, targetRevision: 1.0.0", p.repo.URL)
}

func (p *previewStage) addApp(name, project, sources string) {
	p.t.Helper()
	p.cluster.Submit(p.t, p.namespace, fmt.Sprintf(
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {project: %s, syncPolicy: {automated: {}}, "+
			"destination: {namespace: prod}, %s}}",
		name, project, sources))
}

// bySidecar names entries in the plugin's list. They state their namespace, so that no other test takes them for its own.
func (p *previewStage) bySidecar(chart string, entries ...string) string {
	list := strings.ReplaceAll("- "+strings.Join(entries, "\n- "), "{name:", "{namespace: "+p.namespace+", name:")
	return fmt.Sprintf("source: {%s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}", chart, list)
}

// byGit reads the ConfigMap as $infra.
func byGit(chart, configMap, helm string) string {
	return fmt.Sprintf("sources: [{%s, helm: {%s}}, {repoURL: '%s/shop/%s.git', ref: infra}]", chart, helm, previewServerURL, configMap)
}

func (p *previewStage) plan(main string) string {
	p.t.Helper()
	p.Write("main.tf", main)
	return p.expand(p.OK("plan"))
}

func (p *previewStage) refused(command, main string) string {
	p.t.Helper()
	p.Write("main.tf", main)
	return p.expand(p.Fails(strings.Fields(command)...))
}

// expand spells the namespace NS.
func (p *previewStage) expand(output string) string {
	return strings.ReplaceAll(output, p.namespace, "NS")
}

// through sends the provider's requests through wrap.
func (p *previewStage) through(settings string, wrap func(http.Handler) http.Handler) {
	p.Env = append(p.Env, "KUBE_CONFIG_PATH=")
	p.argoCD(settings, fmt.Sprintf("kubernetes = { host = %q }", p.cluster.Proxy(p.t, wrap)))
}

// sharedWithShop is a ConfigMap for the project shop.
func sharedWithShop(name, values string) string {
	return fmt.Sprintf("resource \"helmbridge_config_map\" %[1]q {\n name = %[1]q\n argocd_projects = [\"shop\"]\n values = %[2]s\n}\n", name, values)
}

func lacksAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(testenv.Unwrap(text), part) {
			t.Errorf("found %q in:\n%s", part, text)
		}
	}
}
