package verdict

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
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
		lost = append(lost, losses...)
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

// mergeWithoutFetching merges those values of a source that stand in the cluster: published objects, and
// what the Application itself holds. It passes over whatever it cannot read, such as files in Git.
func mergeWithoutFetching(ctx context.Context, scope argocd.Scope, objects source.Reader, app *argocd.Application, index int) *values.Stack {
	src := app.Sources()[index]
	if src.UsesPlugin() {
		return mergeForSidecar(ctx, scope, objects, app, src)
	}
	merged := &values.Stack{}
	addPublished := func(asText bool) {
		for _, r := range scope.References(app) {
			if r.Reader != index || r.AsText != asText || r.Route != argocd.RouteGit || r.Pinned {
				continue
			}
			o, err := objects.Get(ctx, r.ID)
			if err != nil {
				continue
			}
			for _, key := range slices.DeleteFunc(slices.Sorted(maps.Keys(o.Data)), func(key string) bool { return !r.Reads(key) }) {
				if origin := (&values.Origin{Name: fmt.Sprintf("%s, key %s", r.ID, key)}); asText {
					merged.AddAt(origin, r.At, string(o.Data[key]))
				} else {
					merged.Add(origin, parse(o.Data[key]))
				}
			}
		}
	}
	if src.Helm == nil {
		return merged
	}
	addPublished(false)
	if object := parse(src.Helm.ValuesObject); len(object) > 0 {
		merged.Add(&values.Origin{Name: "helm.valuesObject"}, object)
	} else {
		merged.Add(&values.Origin{Name: "helm.values"}, parse([]byte(src.Helm.Values)))
	}
	set := func(field string, i int, name, value string) {
		if path, err := values.ParsePath(name); err == nil {
			merged.AddAt(&values.Origin{Name: fmt.Sprintf("helm.%s[%d]", field, i)}, path, value)
		}
	}
	for i, p := range src.Helm.Parameters {
		set("parameters", i, p.Name, p.Value)
	}
	for i, p := range src.Helm.FileParameters {
		set("fileParameters", i, p.Name, p.Path)
	}
	addPublished(true)
	return merged
}

func mergeForSidecar(ctx context.Context, scope argocd.Scope, objects source.Reader, app *argocd.Application, src argocd.Source) *values.Stack {
	resolver := source.Resolver{Objects: objects, Namespace: scope.ValuesNamespace}
	sources, _ := scope.ValuesSources(app, src)
	sources = slices.DeleteFunc(sources, func(s source.Source) bool {
		if object := s.Object(); object != nil {
			_, err := objects.Get(ctx, object.ID(scope.ValuesNamespace))
			return err != nil || s.Decrypt != decrypt.FormatNone
		}
		return s.IsFile() || s.Decrypt != decrypt.FormatNone
	})
	result, err := resolver.Resolve(ctx, sources)
	if err != nil {
		return &values.Stack{}
	}
	return &result.Stack
}
