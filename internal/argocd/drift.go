package argocd

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Differences lists the fields of c that the live Application lacks or has
// otherwise. What Argo CD and others add is no difference.
func (l *Live) Differences(c Content) []string {
	var paths []string
	want := c.manifest().Metadata
	for what, pair := range map[string][2]map[string]string{
		"labels": {want.Labels, l.Metadata.Labels}, "annotations": {want.Annotations, l.Metadata.Annotations},
	} {
		for key, value := range pair[0] {
			if got, ok := pair[1][key]; !ok || got != value {
				paths = append(paths, values.Path{values.Key(what), values.Key(key)}.String())
			}
		}
	}
	for _, path := range l.displacing(c) {
		paths = append(paths, "spec."+path)
	}
	paths = append(paths, differences(values.Path{values.Key("spec")}, c.Spec, l.Spec)...)
	slices.Sort(paths)
	return paths
}

// displacing lists the live fields beside which Argo CD would refuse or ignore ours.
func (l *Live) displacing(c Content) []string {
	rivals := []string{
		"sources", "source.plugin", "source.helm", "source.helm.valuesObject",
		"source.chart", "source.path", "destination.server", "destination.name",
	}
	return slices.DeleteFunc(rivals, func(path string) bool {
		keys := fieldPath(path)
		parentGoes := len(keys) > 2 && !values.Has(c.Spec, keys[:2])
		return values.Has(c.Spec, keys) || !values.Has(l.Spec, keys) || parentGoes
	})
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
		got = slices.DeleteFunc(slices.Clone(got), func(item any) bool {
			entry, _ := item.(values.Tree)
			return entry["name"] == tokenVariable
		})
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
