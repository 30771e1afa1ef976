package source

import (
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Explanation says why a key has its value. Its JSON is what `explain -o json` prints.
type Explanation struct {
	Chart string `json:"chart"`
	Key   string `json:"key"`
	Setting
	// Overrode holds the earlier settings, newest first.
	Overrode []Setting `json:"overrode"`
}

// Setting is a value and where it was set. Line is 0 where the source has none.
type Setting struct {
	Value  any    `json:"value"`
	Masked bool   `json:"masked"`
	Source string `json:"source"`
	Line   int    `json:"line,omitempty"`
}

// Explain lays the values over c's defaults, and lists the keys at, below or
// around filter. It uses up r.
func (r *Result) Explain(c *fetch.Chart, filter values.Path, showSecrets bool) ([]Explanation, error) {
	defaults, err := chart.Defaults(c)
	if err != nil {
		return nil, err
	}
	var stack values.Stack
	// depth is how far below the top a subchart's file starts.
	depth := map[*values.Origin]int{}
	for _, d := range defaults {
		tree, err := values.ParseFirst(d.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.File, err)
		}
		for _, step := range slices.Backward(d.Prefix) {
			tree = values.Tree{step.Key: tree}
		}
		origin := &values.Origin{Name: "chart default " + d.File, Location: values.Location{Text: d.Data}}
		depth[origin] = len(d.Prefix)
		stack.Add(origin, tree)
	}
	stack.Cover(&r.Stack)

	lines := map[*values.Origin]values.Lines{}
	describe := func(p values.Path, s values.Setting) Setting {
		if _, ok := lines[s.Origin]; !ok {
			lines[s.Origin] = values.NewLines(s.Origin.Text)
		}
		at := s.Origin.Below(p[min(depth[s.Origin], len(p)):]...)
		out := Setting{Masked: s.Secret() && !showSecrets, Source: s.Origin.Name, Line: lines[s.Origin].Of(at.Path)}
		if !out.Masked {
			out.Value = s.Value()
		}
		return out
	}
	var keys []Explanation
	for _, entry := range stack.Entries() {
		if n := min(len(filter), len(entry.Path)); !slices.Equal(filter[:n], entry.Path[:n]) || !values.Has(entry.Value(), filter[n:]) {
			continue
		}
		key := Explanation{Chart: c.Name, Key: entry.Path.String(), Setting: describe(entry.Path, entry.Setting), Overrode: []Setting{}}
		for _, old := range entry.Overrode {
			key.Overrode = append(key.Overrode, describe(entry.Path, old))
		}
		keys = append(keys, key)
	}
	return keys, nil
}
