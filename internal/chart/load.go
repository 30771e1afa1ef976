package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
)

// load parses a chart. Rendering changes the result, so it serves one render.
func load(files []fetch.File) (*helm.Chart, error) {
	buffered := make([]*loader.BufferedFile, len(files))
	for i, f := range files {
		buffered[i] = &loader.BufferedFile{Name: f.Name, Data: f.Data}
	}
	c, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, err
	}
	sortSubcharts(c)
	return c, nil
}

// sortSubcharts settles what the loader leaves to chance, and with it the order of CRDs.
func sortSubcharts(c *helm.Chart) {
	slices.SortFunc(c.Dependencies(), func(a, b *helm.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, sub := range c.Dependencies() {
		sortSubcharts(sub)
	}
}

// checkInstallable makes the checks that Helm's command adds to its library.
func checkInstallable(c *helm.Chart) error {
	if kind := c.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("a %s chart renders nothing by itself; use a chart that depends on it", kind)
	}
	var missing []string
	for _, dep := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *helm.Chart) bool { return sub.Name() == dep.Name }) {
			missing = append(missing, dep.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("charts/ lacks dependencies that Chart.yaml lists: %s; set dependency_update, or run `helm dependency build`", strings.Join(missing, ", "))
	}
	return nil
}

// subchart is a chart and the key under which its parent's values address it.
type subchart struct {
	key   string
	chart *helm.Chart
}

// subcharts lists those of a freshly loaded chart, enabled or not, once per alias.
func subcharts(c *helm.Chart) []subchart {
	var subs []subchart
	for _, sub := range c.Dependencies() {
		declared := false
		for _, dep := range c.Metadata.Dependencies {
			if dep.Name == sub.Name() && chartutil.IsCompatibleRange(dep.Version, sub.Metadata.Version) {
				subs, declared = append(subs, subchart{cmp.Or(dep.Alias, dep.Name), sub}), true
			}
		}
		if !declared {
			subs = append(subs, subchart{sub.Name(), sub})
		}
	}
	return subs
}
