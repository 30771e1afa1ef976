package values

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var capital = regexp.MustCompile(`[A-Z]`)

// Fields reads a map of one of our own grammars, whose valid keys may also be written in snake_case. It returns the map in camelCase
// and without its nulls. parent is the key that holds v, if any, and hints are sentences for the errors of certain unknown keys.
func Fields(parent string, v any, valid []string, hints map[string]string) (Tree, error) {
	tree, isMap := v.(Tree)
	if !isMap {
		return nil, fmt.Errorf("%s is %s, but must be a map; its keys are %s", cmp.Or(parent, "it"), Kind(v), strings.Join(valid, ", "))
	}
	spellings := slices.Clone(valid)
	for _, key := range valid {
		spellings = append(spellings, strings.ToLower(capital.ReplaceAllString(key, "_$0")))
	}
	fields := Tree{}
	for _, written := range slices.Sorted(maps.Keys(tree)) {
		i := slices.Index(spellings, written)
		if i < 0 {
			where := strings.TrimPrefix(parent+"."+written, ".")
			return nil, fmt.Errorf("unknown key %q.%s The keys are %s", where, cmp.Or(hints[written], DidYouMean(written, spellings)), strings.Join(valid, ", "))
		}
		switch key := valid[i%len(valid)]; {
		case tree[written] == nil:
		case fields[key] != nil:
			return nil, fmt.Errorf("%s and %s are the same key; keep one", key, written)
		default:
			fields[key] = tree[written]
		}
	}
	return fields, nil
}
