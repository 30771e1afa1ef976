package values

import (
	"maps"
	"reflect"
	"slices"
)

// NewPaths lists the values of after that before lacks or has otherwise. A list that was or becomes empty counts as one value.
func NewPaths(before, after Tree) []Path { return newPaths(nil, before, after) }

func newPaths(at Path, before, after any) (paths []Path) {
	oldList, _ := before.([]any)
	if tree, isTree := after.(Tree); isTree {
		old, _ := before.(Tree)
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			paths = append(paths, newPaths(append(slices.Clip(at), Key(key)), old[key], tree[key])...)
		}
	} else if list, isList := after.([]any); isList && len(list) > 0 && len(oldList) > 0 {
		for i := range list {
			paths = append(paths, newPaths(append(slices.Clip(at), Index(i)), At(oldList, Path{Index(i)}), list[i])...)
		}
	} else if !reflect.DeepEqual(before, after) {
		paths = append(paths, at)
	}
	return paths
}
