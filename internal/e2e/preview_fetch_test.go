package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// serveChartInGit commits the preview's chart as charts/web of the repository team/apps, beside files.
func serveChartInGit(t *testing.T, options chartserver.Options, files map[string]string) *chartserver.Git {
	git := testenv.Must(chartserver.NewGit(options, t.TempDir()))(t)
	t.Cleanup(git.Close)
	testenv.Check(t, os.CopyFS(filepath.Join(git.WorkTree("team/apps"), "charts/web"), os.DirFS(previewChart)))
	testenv.Must(git.Commit("team/apps", files))(t)
	return git
}

func TestPreviewFetchesUnderConfinement(t *testing.T) {
	p := newPreviewStage(t, `preview = "enforce"`)
	p.Apply(sharedWithShop("infra", `{ logLevel = "info" }`) + `
		resource "helmbridge_secret" "theirs" {
		  name            = "theirs"
		  argocd_projects = ["other"]
		  values          = { logLevel = "warn" }
		}`)
	local := filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"local.yaml": "replicaCount: 2"}), "local.yaml")
	git := serveChartInGit(t, chartserver.Options{Username: "bot", Password: canary}, map[string]string{
		"env/prod.yaml": "replicaCount: 2", "env/link.yaml": "-> " + local, "env/secret.yaml": testenv.ReadEncrypted(t, "age.yaml"),
	})
	ssh := testenv.Must(git.ServeSSH(true))(t)
	t.Cleanup(ssh.Close)
	public := serveChartInGit(t, chartserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Errorf("%s got another address's login", r.URL.Path)
			}
			next.ServeHTTP(w, r)
		})
	}}, nil)
	locked := testenv.Must(chartserver.NewRepository(chartserver.Options{Username: "u", Password: "p"}, previewChart))(t)
	t.Cleanup(locked.Close)
	plugins := testenv.WriteFiles(t, t.TempDir(), map[string]string{"s3/plugin.yaml": "{name: s3, downloaders: [{command: get, protocols: [s3]}]}"})

	inGit := func(base string) string { return fmt.Sprintf("repoURL: '%s/team/apps.git', path: charts/web", base) }
	const infra = "configMap: {name: infra}"
	for name, sources := range map[string]string{
		"http":        p.bySidecar(inGit(git.URL), "file: /env/prod.yaml", infra),
		"http-again":  p.bySidecar(inGit(git.URL)+", targetRevision: main", infra),
		"ssh":         p.bySidecar(inGit(ssh.URL), infra),
		"public":      p.bySidecar(inGit(public.URL), infra),
		"no-login":    p.bySidecar(fmt.Sprintf("repoURL: %q, chart: web, targetRevision: 1.0.0", locked.URL), infra),
		"no-key":      p.bySidecar(inGit(git.URL), "{file: /env/secret.yaml, decrypt: sops}", infra),
		"local-repo":  p.bySidecar(fmt.Sprintf("repoURL: 'file://%s', path: charts/web", git.WorkTree("team/apps")), infra),
		"local-file":  p.bySidecar(p.chart(), "file: "+local, infra),
		"local-link":  p.bySidecar(inGit(git.URL), "file: /env/link.yaml", infra),
		"not-granted": p.bySidecar(p.chart(), "secret: {name: theirs}", infra),
		"downloader":  p.bySidecar("repoURL: 's3://charts', chart: web, targetRevision: 1.0.0", infra),
	} {
		p.addApp(name, "shop", sources)
	}
	logins := fmt.Sprintf(`repositories = [
		{ url = "%s/team", username = "bot", password = %q },
		{ url = "%s/team", ssh_private_key = %q, ssh_known_hosts = %q },
	]`, git.URL, canary, ssh.URL, ssh.PrivateKey, ssh.KnownHosts)
	p.argoCD(`preview = "enforce", preview_except = ["*/no-*", "*/local-repo", "*/downloader"]`, logins, fmt.Sprintf("helm_plugins_dir = %q", plugins))

	changed := sharedWithShop("infra", `{ logLevel = "debug" }`)
	const same = " does not render here, with or without the change: valuesSources[0]: "
	output := p.plan(changed)
	testenv.Contains(t, output, "Warning: ConfigMap NS/infra changes 4 of 11 Applications, and may change 7 more",
		"NS/http ~ Deployment", "NS/http-again ~ Deployment", "NS/ssh ~ Deployment", "NS/public ~ Deployment",
		"NS/no-login cannot be previewed: chart web in "+locked.URL, "401 Unauthorized",
		"NS/no-key cannot be previewed: valuesSources[0]: file /env/secret.yaml",
		"NS/local-repo cannot be previewed: Git repository", "and no local path",
		"NS/local-file"+same+"file "+local+" does not exist",
		"NS/local-link"+same, "a symbolic link leads outside the source",
		"NS/not-granted"+same+"Secret NS/theirs is not granted",
		"no downloader plugin handles s3://")
	lacksAll(t, output, canary)
	// One request lists the references, and one fetches the commit.
	if requests := git.Requests("/git-upload-pack"); requests != 2 {
		t.Errorf("the Git server got %d requests, want 2", requests)
	}

	before := public.Requests("")
	p.through(`preview = "enforce"`, forbidding("/appprojects"))
	testenv.Contains(t, p.refused("plan", changed), "NS/public cannot be previewed: its AppProject cannot be read", "resources: [appprojects]")
	if public.Requests("") != before {
		t.Error("something was fetched for an Application whose AppProject cannot be read")
	}
	p.through(`preview = "enforce"`, forbidding("/applications"))
	testenv.Contains(t, p.refused("plan", changed), "Error: ConfigMap NS/infra cannot be previewed", "listing Applications in NS: permission denied")
}
