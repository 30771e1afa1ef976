package verdict

import (
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Override is a changed value that loses to a later source.
type Override struct {
	// Key is the object's key, and Path is where the value stands in it.
	Key, Path string
	// Winner names the later source.
	Winner string
}

// withOverrides lets a lost value outweigh a verdict that finds no fault.
func (f Facts) withOverrides(v Verdict) Verdict {
	if len(f.Overrides) == 0 || !slices.Contains([]State{Deployed, NoEffect, WaitsForPerson}, v.State) {
		return v
	}
	var losses []string
	for _, o := range f.Overrides {
		losses = append(losses, o.Path+" loses to "+o.Winner)
	}
	return Verdict{State: Overridden, Reason: argocd.Abridge(losses), Fix: "Remove the override, unless it is meant.", Reached: v.Reached}
}

// overrides returns the changed values that reach none of the references' renders. merged gives the values of the source with an index.
func (c *Change) overrides(references []argocd.Reference, merged func(index int) *values.Stack) []Override {
	var lost []Override
	for _, key := range slices.Sorted(maps.Keys(c.Paths)) {
		readers := slices.DeleteFunc(slices.Clone(references), func(r argocd.Reference) bool { return !r.Reads(key) })
		var losses []Override
		for i, r := range readers {
			here := c.overridesIn(key, r, merged(r.Reader))
			if i == 0 {
				losses = here
			}
			losses = slices.DeleteFunc(losses, func(o Override) bool { return !slices.ContainsFunc(here, o.sameValue) })
		}
		lost = append(lost, slices.DeleteFunc(losses, func(o Override) bool { return c.OverrideAllowed(o.Key, o.Path) })...)
	}
	return lost
}

func (o Override) sameValue(other Override) bool { return o.Key == other.Key && o.Path == other.Path }

func (c *Change) overridesIn(key string, r argocd.Reference, merged *values.Stack) (lost []Override) {
	// A key that is itself a manifest or a part of a chart is no values file.
	if r.Route == argocd.RouteGit && r.Reader == r.Source {
		return nil
	}
	text := c.Object.Data[key]
	result := merged.Tree()
	check := func(name string, at values.Path, published any) {
		// A parameter's value is text, and an override by the same value changes nothing.
		if winner := merged.OriginOf(at); winner != nil && fmt.Sprint(values.At(result, at)) != fmt.Sprint(published) {
			lost = append(lost, Override{key, name, winner.Name})
		}
	}
	if r.AsText && decrypt.Detect(text) == decrypt.FormatNone {
		check(key, r.At, string(text))
	} else if !r.AsText {
		published := parse(text)
		for _, path := range c.Paths[key] {
			check(path.String(), slices.Concat(r.At, path), values.At(published, path))
		}
	}
	return lost
}
