// Package lint finds likely mistakes in the values given to a chart. A finding names keys, never values.
package lint

import (
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Finding is a warning. With a Path, Text continues a sentence that starts with that key.
type Finding struct {
	Path values.Path
	Text string
}

// Input is the values for a chart, and what is known of how they were given.
type Input struct {
	Values values.Tree
	// Integers are the numbers that reach templates whole.
	Integers []values.Path
	// TextPaths are where a source could give nothing but text.
	TextPaths []values.Path
	// UnknownKeys asks for the keys that the chart has no use for, which takes reading all its templates.
	UnknownKeys bool
}

// Check looks at the values for a chart that is not yet prepared.
func Check(c *helm.Chart, in Input) []Finding {
	defaults := c.DefaultValues()
	misplaced := misplacedKeys(c, in.Values, nil)
	found := slices.Concat(misplaced, nullHoles(in.Values, defaults), lostDigits(in.Values, in.Integers), textClashes(in.Values, defaults, in.TextPaths))
	if c.Deprecated {
		found = append(found, Finding{Text: "its authors have marked it as deprecated"})
	}
	if !in.UnknownKeys {
		return found
	}
	explained := map[string]bool{}
	for _, f := range misplaced {
		explained[f.Path.String()] = true
	}
	return append(found, slices.DeleteFunc(unknownKeys(c, in.Values), func(f Finding) bool { return explained[f.Path.String()] })...)
}

// below extends p by a key and shares no memory with it.
func below(p values.Path, key string) values.Path {
	return append(slices.Clip(p), values.Key(key))
}

// lostDigits finds the integers that a float64 cannot hold, apart from those that stay integers.
func lostDigits(set values.Tree, integers []values.Path) []Finding {
	var found []Finding
	for _, p := range values.Inexact(set) {
		if !slices.ContainsFunc(integers, func(exact values.Path) bool { return slices.Equal(exact, p) }) {
			found = append(found, Finding{p, "loses digits, because Helm gives numbers to templates as floating point; quote it to keep them"})
		}
	}
	return found
}
