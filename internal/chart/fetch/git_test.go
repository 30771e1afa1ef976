package fetch

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

type gitServer struct {
	*chartserver.Git
	t *testing.T
}

func newGit(t *testing.T, options chartserver.Options) gitServer {
	t.Helper()
	testenv.NeedsTools(t)
	server, err := chartserver.NewGit(options, t.TempDir())
	must(t, err)
	t.Cleanup(server.Close)
	return gitServer{server, t}
}

func (g gitServer) commit(files tree) string {
	g.t.Helper()
	id, err := g.Commit("org/app", files)
	must(g.t, err)
	return id
}

func (g gitServer) run(args ...string) {
	g.t.Helper()
	_, err := g.Run("org/app", args...)
	must(g.t, err)
}

func (g gitServer) ssh(allowVariables bool) *chartserver.GitSSH {
	g.t.Helper()
	server, err := g.ServeSSH(allowVariables)
	must(g.t, err)
	g.t.Cleanup(server.Close)
	return server
}

func wantFile(t *testing.T, got *Tree, err error, name, content string) {
	t.Helper()
	must(t, err)
	data, err := fs.ReadFile(got.Files, name)
	if err != nil || string(data) != content {
		t.Errorf("%s holds %q (%v), want %q", name, data, err, content)
	}
}

func wantGitError(t *testing.T, c *Client, ref TreeRef, phrase string) error {
	t.Helper()
	_, err := c.Git(t.Context(), ref)
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), canary) {
		t.Errorf("got %v, want an error with %q and no secret", err, phrase)
	}
	return err
}

func TestGitRevisions(t *testing.T) {
	t.Parallel()
	server := newGit(t, chartserver.Options{})
	// The long common part makes Git send the older files as deltas.
	common := strings.Repeat(rand.Text()+"\n", 50)
	ids := map[string]string{}
	for _, name := range []string{"untagged", "v1.0.0", "v1.2.0", "app/v1.5.0", "v2.0.0", "head"} {
		ids[name] = server.commit(tree{"dir/file": common + name})
		if strings.Contains(name, ".") {
			server.run("tag", "--annotate", "--message=Release", name)
		}
	}
	server.run("branch", "release/old", ids["v1.0.0"])
	server.run("tag", "light", ids["v1.2.0"])
	server.run("update-ref", "refs/pull/7/head", ids["v2.0.0"])

	newer, older := server.ssh(true), server.ssh(false)
	for name, base := range map[string]string{"http": server.URL, "ssh": newer.URL, "ssh with the older protocol": older.URL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newClient(Config{Credentials: []Credential{
				{URL: newer.URL, Auth: Auth{SSHPrivateKey: newer.PrivateKey, SSHKnownHosts: newer.KnownHosts}},
				{URL: older.URL, Auth: Auth{SSHPrivateKey: older.PrivateKey, SSHKnownHosts: older.KnownHosts}},
			}})
			for _, test := range []struct{ revision, prefix, want string }{
				{"", "", "head"},
				{"HEAD", "", "head"},
				{"main", "", "head"},
				{"release/old", "", "v1.0.0"},
				{"refs/pull/7/head", "", "v2.0.0"},
				{"v1.0.0", "", "v1.0.0"},
				{"light", "", "v1.2.0"},
				{"1.*", "", "v1.2.0"},
				{"1.*", "app/", "app/v1.5.0"},
				{ids["untagged"], "", "untagged"},
				{ids["untagged"][:8], "", "untagged"},
			} {
				got, err := c.Git(t.Context(), TreeRef{URL: base + "/org/app.git", Revision: test.revision, TagPrefix: test.prefix})
				wantFile(t, got, err, "dir/file", common+test.want)
				if got.Revision != ids[test.want] {
					t.Errorf("%q is the commit %s, want %s", test.revision, got.Revision, ids[test.want])
				}
			}
			_ = wantGitError(t, c, TreeRef{URL: base + "/org/app.git", Revision: "3.*"}, `no branch, tag or commit matches the revision "3.*"`)
			unknown := strings.Repeat("1", 40)
			_ = wantGitError(t, c, TreeRef{URL: base + "/org/app.git", Revision: unknown}, unknown)
		})
	}
}

func TestGitIsFetchedOnce(t *testing.T) {
	t.Parallel()
	server := newGit(t, chartserver.Options{})
	id := server.commit(tree{"file": "a"})
	c := newClient(Config{})
	for _, revision := range []string{"main", "HEAD", id} {
		got, err := c.Git(t.Context(), TreeRef{URL: server.URL + "/org/app.git", Revision: revision})
		wantFile(t, got, err, "file", "a")
	}
	// One request lists the references, and one fetches the commit.
	wantRequests(t, &server.Server, "/git-upload-pack", 2)
}

func TestGitLoginStaysWithItsAddress(t *testing.T) {
	t.Parallel()
	server := newGit(t, chartserver.Options{Username: "user", Password: canary, TLS: true})
	server.commit(tree{"file": "a"})
	auth := Auth{Username: "user", Password: canary, CAData: server.CA}
	address := server.URL + "/org/app.git"
	for _, configured := range []string{server.URL + "/org", server.URL + "/org/app", address} {
		got, err := newClient(Config{Credentials: []Credential{{URL: configured, Auth: auth}}}).Git(t.Context(), TreeRef{URL: address})
		wantFile(t, got, err, "file", "a")
	}

	c := newClient(Config{Credentials: []Credential{{URL: server.URL + "/other", Auth: auth}, {URL: server.URL, Auth: auth.anonymous()}}})
	if err := wantGitError(t, c, TreeRef{URL: address}, "give credentials for it"); !errors.Is(err, ErrUnauthorized) {
		t.Errorf("%v is not ErrUnauthorized", err)
	}

	elsewhere := newGit(t, intercept(chartserver.Options{}, "", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s got the login of another host", r.URL.Path)
		}
		return false
	}))
	elsewhere.commit(tree{"file": "moved"})
	moved := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL+r.URL.RequestURI(), http.StatusFound)
	})
	got, err := newClient(Config{Credentials: []Credential{{URL: moved, Auth: login}}}).Git(t.Context(), TreeRef{URL: moved + "/org/app.git"})
	wantFile(t, got, err, "file", "moved")
}

func TestGitOverSSHRefusals(t *testing.T) {
	t.Parallel()
	repositories := newGit(t, chartserver.Options{})
	repositories.commit(tree{"file": "a"})
	server, other := repositories.ssh(true), repositories.ssh(true)
	host, _, _ := strings.Cut(server.KnownHosts, " ")
	_, otherKey, _ := strings.Cut(other.KnownHosts, " ")
	client := func(auth Auth) *Client {
		return newClient(Config{Credentials: []Credential{{URL: server.URL, Auth: auth}}})
	}
	ref := TreeRef{URL: server.URL + "/org/app.git"}
	for phrase, auth := range map[string]Auth{
		"no private key is given":        {SSHKnownHosts: server.KnownHosts},
		"private key cannot be read":     {SSHPrivateKey: canary, SSHKnownHosts: server.KnownHosts},
		"refused the SSH key":            {SSHPrivateKey: other.PrivateKey, SSHKnownHosts: server.KnownHosts},
		"known hosts have no key for":    {SSHPrivateKey: server.PrivateKey, SSHKnownHosts: other.KnownHosts},
		"the known hosts cannot be read": {SSHPrivateKey: server.PrivateKey, SSHKnownHosts: canary},
		"host key differs":               {SSHPrivateKey: server.PrivateKey, SSHKnownHosts: host + " " + otherKey},
	} {
		_ = wantGitError(t, client(auth), ref, phrase)
	}
	notepad := "\ufeff# comment\r\n" + strings.ReplaceAll(server.KnownHosts, "\n", "\r\n")
	c := client(Auth{SSHPrivateKey: strings.ReplaceAll(server.PrivateKey, "\n", "\r\n"), SSHKnownHosts: notepad})
	got, err := c.Git(t.Context(), ref)
	wantFile(t, got, err, "file", "a")
	_ = wantGitError(t, c, TreeRef{URL: server.URL + "/org/absent.git"}, "no such repository")
	_ = wantGitError(t, c, TreeRef{URL: other.URL + "/org/app.git"}, "no private key is given")
}

func TestCredentialURL(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"git@git.example:org/app.git":      "ssh://git@git.example/org/app.git",
		"git@git.example":                  "ssh://git@git.example/",
		"ssh://git@git.example:22/org/app": "ssh://git@git.example/org/app",
		"ssh://git.example:2222/org":       "ssh://git.example:2222/org",
		"https://git.example:22/org":       "https://git.example:22/org",
	} {
		if got := CredentialURL(address); got != want {
			t.Errorf("%s became %s, want %s", address, got, want)
		}
	}
}

func TestGitRefusals(t *testing.T) {
	t.Parallel()
	server := newGit(t, chartserver.Options{})
	server.commit(tree{"file": "a"})
	c := newClient(Config{})
	for _, local := range []string{server.WorkTree("org/app"), "file://" + server.WorkTree("org/app")} {
		_ = wantGitError(t, c, TreeRef{URL: local}, "no local path")
	}
	_ = wantGitError(t, c, TreeRef{URL: server.URL + "/absent.git"}, "404 Not Found")
	for code, phrase := range map[int]string{http.StatusOK: "does not answer as a Git repository", http.StatusBadGateway: "502 Bad Gateway (tried 4 times)"} {
		page := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, canary, code) })
		_ = wantGitError(t, c, TreeRef{URL: page + "/app.git"}, phrase)
	}
	c.timing.silence = 10 * time.Millisecond
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_ = wantGitError(t, c, TreeRef{URL: silent + "/app.git"}, "the server sent nothing")
}

func TestGitSizeLimits(t *testing.T) {
	t.Parallel()
	server := newGit(t, chartserver.Options{})
	random := make([]byte, 2*mebibyte)
	_, _ = rand.Read(random)
	large := server.commit(tree{"file": string(random)})
	compressible := server.commit(tree{"file": strings.Repeat("a", 2*mebibyte)})

	ssh := server.ssh(true)
	c := newClient(Config{Credentials: []Credential{{URL: ssh.URL, Auth: Auth{SSHPrivateKey: ssh.PrivateKey, InsecureSkipVerify: true}}}})
	c.gitLimits.download.bytes = mebibyte
	c.gitLimits.unpacked.bytes = mebibyte
	for _, base := range []string{server.URL, ssh.URL} {
		_ = wantGitError(t, c, TreeRef{URL: base + "/org/app.git", Revision: large}, "1 MiB, the limit for a download from a Git repository")
		_ = wantGitError(t, c, TreeRef{URL: base + "/org/app.git", Revision: compressible}, "1 MiB, the limit for an unpacked Git commit")
	}
}

func TestChartFromGit(t *testing.T) {
	t.Parallel()
	repository := newRepository(t, chartserver.Options{})
	outside := newChart(t, "lib", "1.0.0")
	dependsOn := func(address string) string {
		return chartYAML("app", "1.0.0") + "dependencies:\n- {name: lib, version: 1.0.0, repository: '" + address + "'}\n"
	}
	server := newGit(t, chartserver.Options{})
	id := server.commit(tree{
		"apps/good/Chart.yaml":     dependsOn("file://../../lib") + "- {name: web, version: 1.0.0, repository: '" + repository.URL + "'}\n",
		"apps/good/templates":      "-> ../../shared",
		"apps/good/.helmignore":    "ignored\n",
		"apps/good/ignored":        "x",
		"shared/a.yaml":            "a",
		"lib/Chart.yaml":           chartYAML("lib", "1.0.0"),
		"apps/absolute/Chart.yaml": dependsOn("file://" + outside),
		"apps/above/Chart.yaml":    dependsOn("file://../../../lib"),
		"apps/link/Chart.yaml":     "-> " + outside + "/Chart.yaml",
		"apps/loop/Chart.yaml":     chartYAML("app", "1.0.0"),
		"apps/loop/self":           "-> .",
	})
	server.run("update-index", "--add", "--cacheinfo", "160000,"+id+",apps/module")
	server.run("commit", "--message=Add a submodule")

	c := newClient(Config{})
	files, err := c.Git(t.Context(), TreeRef{URL: server.URL + "/org/app.git"})
	must(t, err)
	var names []string
	for _, file := range wantVersion(t, c, Ref{FS: files.Files, Chart: "apps/good", BuildDependencies: true}, "1.0.0").Files {
		names = append(names, file.Name)
	}
	want := []string{
		".helmignore", "Chart.yaml", "templates/a.yaml", "charts/lib-1.0.0/Chart.yaml", "charts/web-1.0.0/Chart.yaml", "charts/web-1.0.0/templates/a.yaml",
	}
	if !slices.Equal(names, want) {
		t.Errorf("got the files %q, want %q", names, want)
	}
	for folder, phrase := range map[string]string{
		"apps/absolute": "outside the chart's repository",
		"apps/above":    "outside the chart's repository",
		outside:         "outside the chart's repository",
		"apps/link":     "a symbolic link leads outside the source",
		"apps/loop":     "too many symbolic links",
		"apps/module":   "in a Git submodule",
	} {
		_ = wantError(t, c, Ref{FS: files.Files, Chart: folder, BuildDependencies: true}, phrase)
	}
}

func FuzzCredentialURL(f *testing.F) {
	for _, address := range []string{"git@git.example:team/app.git", "ssh://git@git.example:22/~a/b", "https://git.example/a@b:c"} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		spelt := CredentialURL(address)
		if spelt != address && (!strings.HasPrefix(spelt, "ssh://") || strings.HasPrefix(address, "https://")) {
			t.Errorf("%q became %q", address, spelt)
		}
	})
}
