package lint

import (
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const replacesList = "has null items and replaces the chart's default list, because Helm never merges lists; give the whole list in an earlier source"

// nullHoles finds lists padded with nulls that replace a list of the defaults.
// A target path such as env[1].value leaves one, though it was meant to change
// one item and keep the others.
func nullHoles(set, defaults values.Tree) (found []Finding) {
	values.Walk(set, func(p values.Path, v any) {
		list, _ := v.([]any)
		if _, isList := values.At(defaults, p).([]any); isList && len(list) > 1 && slices.Contains(list[:len(list)-1], nil) {
			found = append(found, Finding{slices.Clone(p), replacesList})
		}
	})
	return found
}
