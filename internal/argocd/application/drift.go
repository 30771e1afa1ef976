package application

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Differences lists the fields of c that the live Application lacks or has otherwise, and those
// that would override c. What Argo CD and others add beside it is no difference.
func (l *Live) Differences(c Content) []string {
	paths := slices.Concat(
		metadataDifferences("labels", c.Labels, l.Metadata.Labels),
		metadataDifferences("annotations", c.Annotations, l.Metadata.Annotations),
	)
	canonical := &Live{Spec: l.canonicalSpec()}
	paths = append(paths, canonical.Removed(c)...)
	paths = append(paths, differences(values.Path{values.Key("spec")}, c.Spec, canonical.Spec)...)
	slices.Sort(paths)
	return paths
}

func metadataDifferences(field string, want, live map[string]string) []string {
	var paths []string
	for key, value := range want {
		if got, ok := live[key]; !ok || got != value {
			paths = append(paths, values.Path{values.Key(field), values.Key(key)}.String())
		}
	}
	return paths
}

// canonicalSpec is the live spec with its values and parameters spelt as we write them.
func (l *Live) canonicalSpec() values.Tree {
	spec := values.WithoutNulls(l.Spec)
	src, _ := spec["source"].(values.Tree)
	if plugin, ok := src["plugin"].(values.Tree); ok {
		if options, err := l.pluginOptions(); err == nil {
			plugin["parameters"], _ = parameterList(options)
		}
	}
	// Argo CD renders a chart by its own Helm source, whether or not that is written out.
	if src["chart"] != nil && src["plugin"] == nil && src["helm"] == nil {
		src["helm"] = values.Tree{}
	}
	if helm, ok := src["helm"].(values.Tree); ok {
		if text, err := l.helmValues(); err == nil {
			helm["values"] = string(text)
			delete(helm, "valuesObject")
		}
	}
	return spec
}

func differences(p values.Path, want, live any) []string {
	var paths []string
	switch want := want.(type) {
	case nil:
	case values.Tree:
		got, present := live.(values.Tree)
		// Argo CD drops empty maps, but for this one, whose presence is the setting.
		if !present && p[len(p)-1].Key == "automated" {
			return []string{p.String()}
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, differences(append(p, values.Key(key)), want[key], got[key])...)
		}
	case []any:
		got, _ := live.([]any)
		if len(got) != len(want) {
			return []string{p.String()}
		}
		for i := range want {
			paths = append(paths, differences(append(p, values.Index(i)), want[i], got[i])...)
		}
	default:
		// Argo CD drops zero values too, but enabled defaults to true.
		dropped := live == nil && p[len(p)-1].Key != "enabled" && (want == false || want == "" || want == json.Number("0"))
		if want != live && !dropped {
			return []string{p.String()}
		}
	}
	return paths
}
