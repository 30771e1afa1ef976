package values

import "maps"

// Merge layers b over a as `helm -f a -f b` does: maps merge, everything else
// replaces, and null is kept so that it can delete a chart default. The result
// may share parts with a and b, which are left unchanged.
func Merge(a, b Tree) Tree {
	out := make(Tree, len(a)+len(b))
	maps.Copy(out, a)
	for k, v := range b {
		under, wasMap := out[k].(Tree)
		over, isMap := v.(Tree)
		if wasMap && isMap {
			v = Merge(under, over)
		}
		out[k] = v
	}
	return out
}
