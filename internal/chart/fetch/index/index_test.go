package index

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func find(text, name, version string) (Release, error) {
	index, err := Parse([]byte(text))
	if err != nil {
		return Release{}, err
	}
	return index.Find(name, version)
}

func TestUnknownFieldsAndOtherChartsDoNotMatter(t *testing.T) {
	for _, text := range []string{
		"apiVersion: v1\nnew: 1\nentries:\n  broken:\n  - urls: {[\n  web:\n  - name: web\n    new: [1]\n    version: 1.0.0\n",
		"apiVersion: v1\nnew: 1\nentries: {web: [{name: web, new: [1], version: 1.0.0}]}",
		`{"apiVersion": "v1", "new": 1, "entries": {"broken": 1, "web": [{"name": "web", "new": [1], "version": "1.0.0"}]}}`,
	} {
		if got, err := find(text, "web", ""); err != nil || got.Version != "1.0.0" {
			t.Errorf("got %v, %v from %s", got, err, text)
		}
	}
}

func TestErrorsSayWhatThereIs(t *testing.T) {
	const beta = "apiVersion: v1\nentries:\n  nginx:\n  - name: nginx\n    version: 1.0.0-beta\n"
	for _, test := range []struct{ text, name, version, want string }{
		{beta, "ngnix", "", `Did you mean "nginx"?`},
		{beta, "nginx", "", "set devel"},
		{beta, "nginx", "2.x", "newest: 1.0.0-beta"},
		{beta, "nginx", "latest", "neither a version nor a range"},
		{"", "nginx", "", "no apiVersion"},
		{"{}", "nginx", "", "no apiVersion"},
		{"<html>Sign in</html>", "nginx", "", "not a repository index"},
	} {
		if _, err := find(test.text, test.name, test.version); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func paddedIndex(b *testing.B, size int) []byte {
	b.Helper()
	server, err := chartserver.NewRepository(chartserver.Options{IndexSize: size})
	if err != nil {
		b.Fatal(err)
	}
	defer server.Close()
	text, err := server.Index()
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// BenchmarkFiftyCharts reads an index and finds 50 charts of 100 releases each.
func BenchmarkFiftyCharts(b *testing.B) {
	ours := func(text []byte) func(*testing.B) {
		return func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				index, err := Parse(text)
				for i := 0; i < 50 && err == nil; i++ {
					_, err = index.Find(fmt.Sprintf("filler-%04d", i), ">=0.0.0-0")
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	text := paddedIndex(b, 10e6)
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("10MB", ours(text))
	b.Run("100MB", ours(paddedIndex(b, 100e6)))
	b.Run("10MB as JSON", ours(asJSON))
	b.Run("10MB loaded once by Helm", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()
		for b.Loop() {
			if _, err := loadWithHelm(b, b.TempDir(), text); err != nil {
				b.Fatal(err)
			}
		}
	})
}
