package chart

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const maxUnstableFields = 10

// unstableFields renders again and warns of each object of first that comes out differently.
func (c *call) unstableFields(ctx context.Context, first *outcome, ids []string) ([]string, error) {
	again := c.job()
	again.SkipSchemaValidation, again.Identify = true, false
	second, err := c.pool.run(ctx, again, c.host)
	if err != nil {
		return nil, err
	}
	if second.Fault != nil || len(second.Objects) != len(first.Objects) {
		return []string{"two renders with the same values do not give the same objects"}, nil //nolint:nilerr // the first render stands
	}
	changed := map[int][]values.Path{}
	var keys []string
	for i, o := range first.Objects {
		a, b := o.in(first.manifest), second.Objects[i].in(second.manifest)
		if a == b {
			continue
		}
		treeA, errA := values.Parse([]byte(a))
		treeB, errB := values.Parse([]byte(b))
		if errA != nil || errB != nil {
			changed[i] = []values.Path{nil}
			continue
		}
		for _, p := range changedFields(treeA, treeB, nil) {
			changed[i] = append(changed[i], p)
			for _, step := range p {
				keys = append(keys, step.Key)
			}
		}
	}
	var hidden map[string]bool
	if c.sensitive() {
		hidden = c.doubtful(keys)
	}
	var warnings []string
	for _, i := range slices.Sorted(maps.Keys(changed)) {
		warnings = append(warnings, fmt.Sprintf(
			"%s differs from one render to the next in %s; set the values that the chart would otherwise generate",
			ids[i], fieldList(changed[i], hidden)))
	}
	return warnings, nil
}

// changedFields lists where a and b differ, stopping at a map whose keys do.
func changedFields(a, b any, p values.Path) []values.Path {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	var fields []values.Path
	switch a := a.(type) {
	case values.Tree:
		b, _ := b.(values.Tree)
		if keys := slices.Sorted(maps.Keys(a)); slices.Equal(keys, slices.Sorted(maps.Keys(b))) {
			for _, key := range keys {
				fields = append(fields, changedFields(a[key], b[key], below(p, key))...)
			}
		}
	case []any:
		if b, _ := b.([]any); len(a) == len(b) {
			for i := range a {
				fields = append(fields, changedFields(a[i], b[i], append(slices.Clip(p), values.Index(i)))...)
			}
		}
	}
	if fields == nil {
		return []values.Path{p}
	}
	return fields
}

func fieldList(fields []values.Path, hidden map[string]bool) string {
	var names []string
	for _, p := range fields[:min(len(fields), maxUnstableFields)] {
		p = slices.Clone(p)
		for i, step := range p {
			if hidden[step.Key] {
				p[i] = values.Key(values.Hidden)
			}
		}
		if len(p) == 0 {
			return "its content"
		}
		names = append(names, p.String())
	}
	if more := len(fields) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
