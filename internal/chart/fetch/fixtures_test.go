package fetch

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// canary is every secret in these tests, so that wantError can look for it.
const canary = "CANARY"

var (
	login   = Auth{Username: "user", Password: canary}
	private = chartserver.Options{Username: "user", Password: canary}
)

type tree map[string]string

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func writeTree(tb testing.TB, files tree) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		must(tb, os.WriteFile(path, []byte(text), 0o700))
	}
	return dir
}

func chartYAML(name, version string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
}

func newChart(tb testing.TB, name, version string) string {
	tb.Helper()
	return writeTree(tb, tree{
		"Chart.yaml":       chartYAML(name, version),
		"templates/a.yaml": "kind: ConfigMap\nmetadata: {name: '{{ .Chart.Name }}-{{ .Chart.Version }}'}\n",
	})
}

func pack(tb testing.TB, path string) chartserver.Archive {
	tb.Helper()
	archive, err := chartserver.Pack(path, "", "")
	must(tb, err)
	return archive
}

// newRepository serves web 1.0.0, and the further versions of it.
func newRepository(tb testing.TB, options chartserver.Options, versions ...string) *chartserver.Repository {
	tb.Helper()
	server, err := chartserver.NewRepository(options, webCharts(tb, versions)...)
	must(tb, err)
	tb.Cleanup(server.Close)
	return server
}

func newRegistry(tb testing.TB, options chartserver.Options, versions ...string) *chartserver.Registry {
	tb.Helper()
	server, err := chartserver.NewRegistry(options, webCharts(tb, versions)...)
	must(tb, err)
	tb.Cleanup(server.Close)
	return server
}

func webCharts(tb testing.TB, versions []string) []string {
	tb.Helper()
	paths := []string{newChart(tb, "web", "1.0.0")}
	for _, version := range versions {
		paths = append(paths, newChart(tb, "web", version))
	}
	return paths
}

// eachKind runs a test against a classic repository and a registry.
func eachKind(t *testing.T, test func(t *testing.T, start func(chartserver.Options, ...string) remoteServer)) {
	t.Helper()
	t.Run("repository", func(t *testing.T) {
		test(t, func(options chartserver.Options, versions ...string) remoteServer {
			server := newRepository(t, options, versions...)
			return remoteServer{&server.Server, server.Add, ".tgz"}
		})
	})
	t.Run("registry", func(t *testing.T) {
		test(t, func(options chartserver.Options, versions ...string) remoteServer {
			server := newRegistry(t, options, versions...)
			return remoteServer{&server.Server, server.Add, "/blobs/"}
		})
	})
}

type remoteServer struct {
	*chartserver.Server
	add func(chartserver.Archive) error
	// archives is in the path of each request for an archive.
	archives string
}

func (s remoteServer) web(auth Auth) Ref {
	auth.PlainHTTP = s.CA == ""
	return Ref{Chart: "web", Repository: s.URL, Auth: auth}
}

// intercept has handle see the requests whose path contains part. It returns
// false to let one through.
func intercept(options chartserver.Options, part string, handle func(http.ResponseWriter, *http.Request) bool) chartserver.Options {
	options.Wrap = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.URL.Path, part) || !handle(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}
	return options
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func indexWith(link, digest string) []byte {
	return []byte("apiVersion: v1\nentries:\n  web:\n  - name: web\n    version: 1.0.0\n    digest: '" + digest + "'\n    urls: ['" + link + "']\n")
}

func newClient(config Config) *Client {
	c := New(config)
	c.timing.firstPause = time.Millisecond
	return c
}

func wantVersion(t *testing.T, c *Client, ref Ref, version string) *Chart {
	t.Helper()
	got, err := c.Get(t.Context(), ref)
	must(t, err)
	if got.Version != version {
		t.Fatalf("got version %s for %q, want %s", got.Version, ref.Version, version)
	}
	return got
}

func wantError(t *testing.T, c *Client, ref Ref, part string) error {
	t.Helper()
	_, err := c.Get(t.Context(), ref)
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), canary) {
		t.Fatalf("got %v, want an error with %q and no secret", err, part)
	}
	return err
}

func wantRequests(t *testing.T, server *chartserver.Server, part string, want int) {
	t.Helper()
	if got := server.Requests(part); got != want {
		t.Errorf("%d requests for %s, want %d", got, part, want)
	}
}

func buffered(files []File) []*loader.BufferedFile {
	converted := make([]*loader.BufferedFile, len(files))
	for i, file := range files {
		converted[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return converted
}

func runHelm(t *testing.T, args ...string) {
	t.Helper()
	home := t.TempDir()
	testenv.NeedsTools(t)
	command := exec.CommandContext(t.Context(), "helm", args...)
	command.Env = append(os.Environ(), "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home, "DOCKER_CONFIG="+home)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("helm %s: %v\n%s", args[0], err, output)
	}
}
