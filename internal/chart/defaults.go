package chart

import (
	"fmt"
	"maps"
	"slices"

	helm "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Default is the values.yaml of a chart or of one of its subcharts.
type Default struct {
	// File is its path from the top chart, such as charts/db/values.yaml.
	File string
	// Prefix is where its keys lie in the top chart's values.
	Prefix values.Path
	Data   []byte
}

// Defaults lists the values.yaml of c and of its subcharts, enabled or not,
// lowest precedence first. A subchart with several aliases comes once for each.
func Defaults(c *fetch.Chart) ([]Default, error) {
	loaded, err := load(c.Files)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", c.Name, err)
	}
	return defaultFiles(loaded, "", nil), nil
}

func defaultFiles(c *helm.Chart, folder string, prefix values.Path) []Default {
	var files []Default
	for _, sub := range subcharts(c) {
		files = append(files, defaultFiles(sub.chart, folder+"charts/"+sub.chart.Name()+"/", below(prefix, sub.key))...)
	}
	for _, f := range c.Raw {
		if f.Name == chartutil.ValuesfileName {
			files = append(files, Default{File: folder + f.Name, Prefix: prefix, Data: f.Data})
		}
	}
	return files
}

// defaultValues merges the defaults of a freshly loaded chart and of all its
// subcharts. The result shares parts with the charts.
func defaultValues(c *helm.Chart) values.Tree {
	merged := values.Tree{}
	maps.Copy(merged, c.Values)
	for _, sub := range subcharts(c) {
		fromParent, _ := merged[sub.key].(values.Tree)
		merged[sub.key] = values.Merge(defaultValues(sub.chart), fromParent)
	}
	return merged
}

// below extends p by a key and shares no memory with it.
func below(p values.Path, key string) values.Path {
	return append(slices.Clip(p), values.Key(key))
}
