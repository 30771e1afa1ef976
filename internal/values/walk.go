package values

import (
	"maps"
	"slices"
)

// Walk visits v and all below it in key order. The path is valid during the call only.
func Walk(v any, visit func(Path, any)) {
	_ = walk(v, nil, func(p Path, v any) error {
		visit(p, v)
		return nil
	})
}

func walk(v any, p Path, visit func(Path, any) error) error {
	if err := visit(p, v); err != nil {
		return err
	}
	switch v := v.(type) {
	case Tree:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			if err := walk(v[k], append(p, Key(k)), visit); err != nil {
				return err
			}
		}
	case []any:
		for i, item := range v {
			if err := walk(item, append(p, Index(i)), visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Map copies v, with what replace gives for each value that is neither a map nor a list. The path is valid during the call only.
func Map[T any](v T, replace func(Path, any) any) T {
	copied, _ := mapBelow(v, nil, replace).(T)
	return copied
}

func mapBelow(v any, p Path, replace func(Path, any) any) any {
	switch v := v.(type) {
	case Tree:
		tree := make(Tree, len(v))
		for key, item := range v {
			tree[key] = mapBelow(item, append(p, Key(key)), replace)
		}
		return tree
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapBelow(item, append(p, Index(i)), replace)
		}
		return list
	default:
		return replace(p, v)
	}
}

// Without copies t, but for the keys at any depth that unwanted picks.
func Without(t Tree, unwanted func(key string, v any) bool) Tree {
	copied := Map(t, func(_ Path, v any) any { return v })
	Walk(copied, func(_ Path, v any) {
		tree, _ := v.(Tree)
		maps.DeleteFunc(tree, unwanted)
	})
	return copied
}

// WithoutNulls copies t, but for the keys that are null.
func WithoutNulls(t Tree) Tree { return Without(t, func(_ string, v any) bool { return v == nil }) }
