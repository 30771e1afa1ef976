package chart

import (
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Default is the values.yaml of a chart or of one of its subcharts.
type Default struct {
	// File is its path from the top chart, such as charts/db/values.yaml.
	File string
	// Prefix is where its keys lie in the top chart's values.
	Prefix values.Path
	Data   []byte
	// Values are what the chosen version of Helm reads of Data.
	Values values.Tree
}

// Defaults lists the values.yaml of c and of its subcharts, enabled or not,
// lowest precedence first. A subchart with several aliases comes once for each.
func Defaults(c *fetch.Chart, version HelmVersion) ([]Default, error) {
	engine := version.engine()
	loaded, err := engine.Load(c.Files)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", c.Name, err)
	}
	return defaultFiles(engine, loaded.Describe(), "", nil)
}

func defaultFiles(engine helm.Engine, c *helm.Chart, folder string, prefix values.Path) ([]Default, error) {
	var files []Default
	for _, sub := range c.Subcharts() {
		inner, err := defaultFiles(engine, sub.Chart, folder+"charts/"+sub.Name+"/", append(slices.Clip(prefix), values.Key(sub.Key)))
		if err != nil {
			return nil, err
		}
		files = append(files, inner...)
	}
	data, ok := c.File(helm.ValuesFile)
	if !ok {
		return files, nil
	}
	tree, err := engine.ParseDefaults(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder+helm.ValuesFile, err)
	}
	if engine.DropsNullDefaults {
		dropNulls(tree, c.Subcharts())
	}
	return append(files, Default{File: folder + helm.ValuesFile, Prefix: prefix, Data: data, Values: tree}), nil
}

// dropNulls leaves the values of subcharts alone, where a null can still remove the subchart's own default.
func dropNulls(tree values.Tree, subcharts []helm.Subchart) {
	for key, v := range tree {
		inner, _ := v.(values.Tree)
		if v == nil {
			delete(tree, key)
		} else if !slices.ContainsFunc(subcharts, func(sub helm.Subchart) bool { return sub.Key == key }) {
			dropNulls(inner, nil)
		}
	}
}
