package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// shared serves nearly all tests, and so tests the reuse of workers.
var shared = NewRenderer()

// underTest is the version of Helm for each request that names none.
var underTest HelmVersion

// TestMain runs all tests once for each version of Helm.
func TestMain(m *testing.M) {
	ServeWorker()
	code := 0
	for _, underTest = range []HelmVersion{Helm3, Helm4} {
		fmt.Println("helm:", underTest)
		code = max(code, m.Run())
	}
	shared.Close()
	os.Exit(code)
}

// byVersion picks what the version under test is expected to do.
func byVersion[T any](helm3, helm4 T) T {
	if underTest == Helm4 {
		return helm4
	}
	return helm3
}

type files map[string]string

// newChart makes the chart "demo" from files, with a Chart.yaml unless they have one.
func newChart(content files) *fetch.Chart {
	all := files{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0}"}
	maps.Copy(all, content)
	c := &fetch.Chart{Name: "demo", Version: "1.0.0"}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		c.Files = append(c.Files, fetch.File{Name: name, Data: []byte(all[name])})
	}
	return c
}

func oneTemplate(text string) *fetch.Chart { return newChart(files{"templates/t.yaml": text}) }

func readChart(t testing.TB, dir string) *fetch.Chart {
	t.Helper()
	c, err := fetch.New(fetch.Config{}).Get(t.Context(), fetch.Ref{Chart: dir})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parse(t testing.TB, text string) values.Tree {
	t.Helper()
	tree, err := values.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// withSecrets gives req plain values and, over them, secret ones.
func withSecrets(t testing.TB, req Request, plain, secret string) Request {
	t.Helper()
	var stack values.Stack
	stack.Add(&values.Origin{Name: "plain"}, parse(t, plain))
	stack.Add(&values.Origin{Name: "secret", Secret: true}, parse(t, secret))
	req.Values, req.Masked = stack.Tree(), stack.Masked()
	return req
}

// completed gives req what most tests leave out.
func completed(req Request) Request {
	req.ReleaseName = cmp.Or(req.ReleaseName, "rel")
	req.HelmVersion = cmp.Or(req.HelmVersion, underTest)
	return req
}

func try(t testing.TB, req Request) (*Result, error) {
	return shared.Render(t.Context(), completed(req))
}

func render(t testing.TB, req Request) *Result {
	t.Helper()
	result, err := try(t, req)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// failure returns the error of a render that must fail.
func failure(t testing.TB, req Request) string {
	t.Helper()
	result, err := try(t, req)
	if err == nil || result != nil {
		t.Fatalf("got %+v and error %v, want an error only", result, err)
	}
	return err.Error()
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func idsOf(result *Result) []string {
	var ids []string
	for _, o := range result.Objects {
		ids = append(ids, o.ID)
	}
	return ids
}

// helmTemplate runs the real command on the chart in dir, with the options of req.
func helmTemplate(t testing.TB, dir, valuesFile string, req Options) (string, error) {
	t.Helper()
	testenv.NeedsTools(t)
	program, err := exec.LookPath(byVersion("helm", "helm4"))
	if err != nil {
		t.Fatalf("these tests need the commands that `.ci/tools helm helm4` builds on PATH: %v", err)
	}
	args := []string{"template", req.ReleaseName, dir, "--kube-version", DefaultKubeVersion}
	for flag, list := range map[string][]string{
		"--values": {valuesFile}, "--namespace": {req.Namespace}, "--kube-version": {req.KubeVersion},
		"--api-versions": req.APIVersions, "--show-only": req.ShowOnly,
	} {
		for _, value := range list {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	for flag, on := range map[string]bool{
		"--include-crds": !req.SkipCRDs, "--skip-tests": req.SkipTests,
		"--is-upgrade": req.IsUpgrade, "--skip-schema-validation": req.SkipSchemaValidation,
	} {
		if on {
			args = append(args, flag)
		}
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	// A proxy that refuses keeps a schema's remote references off the network.
	cmd.Env = []string{"HOME=" + t.TempDir(), "HTTP_PROXY=" + refusingProxy(), "HTTPS_PROXY=" + refusingProxy()}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(out), nil
}

var refusingProxy = sync.OnceValue(func() string {
	return httptest.NewServer(http.NotFoundHandler()).URL
})

func writeFiles(t testing.TB, dir string, c *fetch.Chart) {
	t.Helper()
	for _, f := range c.Files {
		name := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, f.Data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}
