package application

import (
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// An apply leaves the fields that others wrote, as after an import. Those that
// would override ours are removed by a patch, and the rest stay.

// rivalFields are those beside which Argo CD would refuse or ignore ours.
var rivalFields = []string{
	"sources", "sourceHydrator", "source.plugin", "source.helm", "source.helm.valuesObject",
	"source.chart", "source.path", "destination.server", "destination.name",
}

// otherToolsFields make a source something else than a chart.
var otherToolsFields = []string{"source.directory", "source.kustomize"}

// argumentFields have arguments of their own, so on adoption leaving the argument out means the default.
var argumentFields = []string{
	"source.targetRevision", "destination.namespace", "source.helm.releaseName", "source.helm.skipCrds", "source.helm.skipTests",
	"source.helm.skipSchemaValidation", "source.helm.kubeVersion", "source.helm.apiVersions",
}

// Removed lists the live fields that a write of c removes.
func (l *Live) Removed(c Content) []string {
	_, paths := l.removal(c)
	return paths
}

// removal returns the merge patch of the spec that removes them, too.
func (l *Live) removal(c Content) (patch values.Tree, paths []string) {
	rivals := rivalFields
	if values.Has(c.Spec, fieldPath("source.helm")) || values.Has(c.Spec, fieldPath("source.plugin")) {
		rivals = slices.Concat(rivals, otherToolsFields)
	}
	if c.Adopting {
		rivals = slices.Concat(rivals, argumentFields)
	}
	var stack values.Stack
	for _, field := range rivals {
		p := fieldPath(field)
		parentGoes := len(p) > 2 && !values.Has(c.Spec, p[:2])
		if values.Has(l.Spec, p) && !values.Has(c.Spec, p) && !parentGoes {
			stack.AddAt(nil, p, nil)
			paths = append(paths, "spec."+field)
		}
	}
	// Parameters win over values, so one that reaches into ours goes. Others, such as an image updater's, stay.
	text, _ := valueAt(c.Spec, "source.helm.values").(string)
	ours, _ := values.Parse([]byte(text))
	for _, field := range []string{"source.helm.parameters", "source.helm.fileParameters"} {
		if values.Has(c.Spec, fieldPath(field)) {
			continue
		}
		live, _ := valueAt(l.Spec, field).([]any)
		var kept []any
		for _, item := range live {
			entry, _ := item.(values.Tree)
			if name, _ := entry["name"].(string); overrides(name, ours) {
				paths = append(paths, fmt.Sprintf("spec.%s (%s)", field, name))
			} else {
				kept = append(kept, item)
			}
		}
		if len(kept) < len(live) {
			stack.AddAt(nil, fieldPath(field), kept)
		}
	}
	return stack.Tree(), paths
}

// removalPatch returns the merge patch that removes from live what previous has and want lacks. An apply
// alone leaves such a field if another manager has set it to the same value, as each import has it.
func removalPatch(previous, want, live values.Tree) values.Tree {
	patch := values.Tree{}
	for key, before := range previous {
		beforeMap, wasMap := before.(values.Tree)
		liveMap, isMap := live[key].(values.Tree)
		wantMap, _ := want[key].(values.Tree)
		// What others have added to a map stays, unless the presence of the map is the setting.
		holdsOthers := wasMap && isMap && key != "automated" && len(fieldsBeyond(nil, liveMap, beforeMap)) > 0
		if live[key] != nil && want[key] == nil && !holdsOthers {
			patch[key] = nil
		} else if below := removalPatch(beforeMap, wantMap, liveMap); len(below) > 0 {
			patch[key] = below
		}
	}
	return patch
}

// overrides reports whether setting the parameter name would replace anything in tree.
func overrides(name string, tree values.Tree) bool {
	p, err := values.ParsePath(name)
	if err != nil {
		return false
	}
	for _, step := range p {
		v, found := tree[step.Key]
		below, isMap := v.(values.Tree)
		if !found || !isMap {
			return found
		}
		tree = below
	}
	return true
}

// Kept lists the fields of the live spec that c does not set, and that a write of c leaves.
func (l *Live) Kept(c Content) []string {
	patch, _ := l.removal(c)
	remaining := values.WithoutNulls(values.Merge(l.canonicalSpec(), patch))
	return fieldsBeyond(values.Path{values.Key("spec")}, remaining, c.Spec)
}

func fieldsBeyond(p values.Path, live, ours values.Tree) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(live)) {
		below := append(slices.Clip(p), values.Key(key))
		liveMap, liveIsMap := live[key].(values.Tree)
		liveList, liveIsList := live[key].([]any)
		ourMap, _ := ours[key].(values.Tree)
		switch {
		case liveIsMap && ourMap != nil:
			paths = append(paths, fieldsBeyond(below, liveMap, ourMap)...)
		case ours[key] == nil && (!liveIsList || len(liveList) > 0):
			paths = append(paths, below.String())
		}
	}
	return paths
}

// valueAt returns the field of t with one of our own dotted names, or nil.
func valueAt(t values.Tree, dotted string) any {
	return values.At(t, fieldPath(dotted))
}
