package helm

import (
	"encoding/json"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Convert copies t with the types that Helm gives to templates. Numbers become float64, as from
// a file, but those at the paths in integers become int64, as from --set.
func Convert(t values.Tree, integers []values.Path) (values.Tree, error) {
	c := converter{integers: map[string]bool{}}
	for _, p := range integers {
		c.integers[p.String()] = true
	}
	return c.tree(t, nil)
}

type converter struct{ integers map[string]bool }

func (c converter) tree(t values.Tree, p values.Path) (values.Tree, error) {
	var err error
	tree := make(values.Tree, len(t))
	for key, item := range t {
		if tree[key], err = c.value(item, append(p, values.Key(key))); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// value also restores the empty lists and maps that reach a worker as nil.
func (c converter) value(v any, p values.Path) (any, error) {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil && len(c.integers) > 0 && c.integers[p.String()] {
			return n, nil
		}
		f, err := v.Float64()
		if err != nil {
			return nil, fmt.Errorf("%s is a number outside Helm's range; quote it", p)
		}
		return f, nil
	case values.Tree:
		return c.tree(v, p)
	case []any:
		var err error
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = c.value(item, append(p, values.Index(i))); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return v, nil
	}
}

// Strings appends every string value in v to list.
func Strings(list []string, v any) []string {
	values.Walk(v, func(_ values.Path, item any) {
		if text, isText := item.(string); isText {
			list = append(list, text)
		}
	})
	return list
}
