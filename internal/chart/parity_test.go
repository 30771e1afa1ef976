//go:build parity

package chart

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// helmReruns is how often Helm must repeat itself before a difference is ours:
// a chart that ranges over a map's keys differs only some of the time.
const helmReruns = 12

// realCase is a real chart with its defaults or with one file of values.
type realCase struct{ name, dir, valuesFile string }

func (c realCase) request(t testing.TB) Request {
	t.Helper()
	req := Request{Chart: readChart(t, c.dir), Name: "rel", Namespace: "apps", IncludeCRDs: true}
	if c.valuesFile != "" {
		text, err := os.ReadFile(c.valuesFile)
		if err != nil {
			t.Fatal(err)
		}
		// Helm 3 reads the first document only, where we would merge them all.
		if docs, err := values.Documents(text); err == nil && len(docs) > 1 {
			req.Values, _ = docs[0].(values.Tree)
		} else {
			req.Values = parse(t, string(text))
		}
	}
	return req
}

// TestParity compares us with Helm on every chart under the folders that
// HELMBRIDGE_CHARTS lists, separated as in PATH.
func TestParity(t *testing.T) {
	var mu sync.Mutex
	counts := map[string]int{}
	cases := realCases(t)
	t.Run("chart", func(t *testing.T) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				verdict := "wrong"
				defer func() {
					mu.Lock()
					defer mu.Unlock()
					counts[verdict]++
				}()
				verdict = compareRealCase(t, c)
			})
		}
	})
	fmt.Printf("%d cases: %d identical, %d not stable in Helm, %d fail in both, %d wrong\n",
		len(cases), counts["identical"], counts["unstable"], counts["fail"], counts["wrong"])
	if counts["identical"] == 0 {
		t.Error("no case was identical")
	}
}

func compareRealCase(t *testing.T, c realCase) string {
	req := c.request(t)
	want, helmErr := helmTemplate(t, c.dir, c.valuesFile, req)
	got, err := try(t, req)
	if (helmErr == nil) != (err == nil) {
		t.Fatalf("Helm: %v\nours: %v", helmErr, err)
	}
	if err != nil {
		return "fail"
	}
	if ids := idsOf(got); len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		t.Fatalf("IDs repeat: %q", ids)
	}
	if got.Manifest == want {
		return "identical"
	}
	for range helmReruns {
		if again, _ := helmTemplate(t, c.dir, c.valuesFile, req); again != want {
			if a, b := sourceLines(want), sourceLines(got.Manifest); slices.Equal(a, sourceLines(again)) && !slices.Equal(a, b) {
				t.Fatalf("the order of objects differs, -Helm +ours:\n%s", cmp.Diff(a, b))
			}
			return "unstable"
		}
	}
	t.Fatalf("-Helm +ours:\n%s", cmp.Diff(want, got.Manifest))
	return ""
}

// sourceLines lists the templates of a manifest, which random content leaves alone.
func sourceLines(manifest string) []string {
	return slices.DeleteFunc(strings.Split(manifest, "\n"), func(line string) bool {
		return !strings.HasPrefix(line, "# Source: ") || !strings.Contains(line, "/templates/")
	})
}

func realCases(t testing.TB) []realCase {
	t.Helper()
	roots := filepath.SplitList(os.Getenv("HELMBRIDGE_CHARTS"))
	if len(roots) == 0 {
		t.Fatal("set HELMBRIDGE_CHARTS to the folders that hold the charts")
	}
	var dirs []string
	for _, root := range roots {
		dirs = append(dirs, findCharts(t, root)...)
	}
	var cases []realCase
	for _, dir := range dirs {
		staged := filepath.Join(t.TempDir(), filepath.Base(dir))
		stage(t, dir, staged, dirs, 0)
		cases = append(cases, realCase{name: filepath.Base(dir), dir: staged})
		valuesFiles, _ := filepath.Glob(filepath.Join(dir, "ci", "*values.yaml"))
		for _, file := range valuesFiles {
			cases = append(cases, realCase{filepath.Base(dir) + "/" + filepath.Base(file), staged, file})
		}
	}
	return cases
}

// findCharts leaves out subcharts, which their parents cover.
func findCharts(t testing.TB, root string) []string {
	var dirs []string
	err := filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if _, err := os.Stat(filepath.Join(name, chartutil.ChartfileName)); err == nil {
			dirs = append(dirs, filepath.Clean(name))
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dirs
}

// stage copies a chart and fills in its missing dependencies from the other
// charts, its siblings first. An empty chart stands in for one that is not
// there, so that the parent's own templates are still compared.
func stage(t testing.TB, from, to string, all []string, depth int) {
	c := readChart(t, from)
	writeFiles(t, to, c)
	metadata, err := chartutil.LoadChartfile(filepath.Join(from, chartutil.ChartfileName))
	if err != nil || depth > 4 {
		return
	}
	for _, dep := range metadata.Dependencies {
		target := filepath.Join(to, "charts", dep.Name)
		archives, _ := filepath.Glob(target + "-*.tgz")
		if _, err := os.Stat(target); err == nil || len(archives) > 0 {
			continue
		}
		candidates := slices.Concat([]string{filepath.Join(filepath.Dir(from), dep.Name)}, all)
		if i := slices.IndexFunc(candidates, func(dir string) bool {
			return filepath.Base(dir) == dep.Name && dir != from && slices.Contains(all, dir)
		}); i >= 0 {
			stage(t, candidates[i], target, all, depth+1)
			continue
		}
		version := dep.Version
		if !chartutil.IsCompatibleRange(version, version) {
			version = "0.0.0"
		}
		writeFiles(t, target, newChart(files{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %q, version: %q}", dep.Name, version)}))
	}
}

// BenchmarkRealCharts renders the first 50 real charts that render with their defaults.
func BenchmarkRealCharts(b *testing.B) {
	var requests []Request
	for _, c := range realCases(b) {
		if c.valuesFile == "" && len(requests) < 50 {
			req := c.request(b)
			if _, err := try(b, req); err == nil {
				requests = append(requests, req)
			}
		}
	}
	for b.Loop() {
		renderAll(b, requests)
	}
}
