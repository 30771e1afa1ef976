package preview

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Generation is what a change makes of the Applications of an ApplicationSet.
type Generation struct {
	Set *argocd.ApplicationSet
	// Apps are those that the set adds, changes or deletes, as far as its policy allows.
	Apps []Generated
	// Broken says why the set would fail, by the keys of the entries. There are then no Apps.
	Broken error
	// WasBroken is set if it fails for no other reasons than before.
	WasBroken bool
	// Unknown says why Apps may lack some.
	Unknown error
}

// Generated is an Application before and after a change. Old is nil for one that is added, and Next for one that is deleted.
type Generated struct {
	// Entry is the key that it comes from, or "".
	Entry                     string
	Old, Next                 *argocd.Application
	OldManifest, NextManifest values.Tree
}

// Generations evaluates the ApplicationSets that read the changes. Beside an error it returns those that could be read.
func (p *Previewer) Generations(ctx context.Context, survey *argocd.Survey, changes []Change) ([]Generation, error) {
	consumers, err := survey.SetsOf(ctx, grantsOf(changes))
	var generations []Generation
	for _, c := range consumers {
		read := slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
			return !slices.ContainsFunc(c.References, func(r argocd.Reference) bool { return r.ID == change.ID && !r.Pinned })
		})
		if len(read) > 0 {
			generations = append(generations, p.Generation(ctx, survey.Scope, c.Set, c.Set, read))
		}
	}
	return generations, err
}

// Generation compares what old generates before the changes with what next generates after them. One of the two may be nil.
func (p *Previewer) Generation(ctx context.Context, scope argocd.Scope, old, next *argocd.ApplicationSet, changes []Change) Generation {
	g := Generation{Set: cmp.Or(next, old), Unknown: unknownContent(changes)}
	if g.Unknown != nil {
		return g
	}
	was, is := p.evaluateSets(ctx, scope, old, next, changes)
	if faults := is.Faults(); len(faults) > 0 {
		earlier := was.Faults()
		g.Broken = errors.New(argocd.Abridge(faults))
		g.WasBroken = !slices.ContainsFunc(faults, func(fault string) bool { return !slices.Contains(earlier, fault) })
		return g
	}
	// A generator that only one side can evaluate would look as if it had added or deleted all its Applications.
	unknown := maps.Clone(was.Unknown)
	maps.Copy(unknown, is.Unknown)
	for i, part := range unknown {
		if old != next || readsAny(scope.SetReferences(next), i, changes) {
			g.Unknown = fmt.Errorf("helmbridge cannot evaluate %s", part)
		}
	}
	oldEntries, nextEntries := was.ByName(), is.ByName()
	all := maps.Clone(oldEntries)
	maps.Copy(all, nextEntries)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a, b := oldEntries[name], nextEntries[name]
		_, isUnknown := unknown[all[name].Generator]
		withheld := b.Name == "" && !g.Set.Deletes() || a.Name != "" && b.Name != "" && !g.Set.Updates()
		if isUnknown || withheld || bytes.Equal(a.Manifest, b.Manifest) {
			continue
		}
		app := Generated{Entry: all[name].Key}
		app.Old, app.OldManifest = g.Set.Decode(a)
		if app.Next, app.NextManifest = g.Set.Decode(b); app.Next == nil && b.Name != "" {
			return Generation{Set: g.Set, Broken: fmt.Errorf("%s: a field of its Application has the wrong type", b.Origin)}
		}
		g.Apps = append(g.Apps, app)
	}
	return g
}

// readsAny reports whether the top-level generator with this index follows one of the changed objects.
func readsAny(references []argocd.Reference, generator int, changes []Change) bool {
	return slices.ContainsFunc(references, func(r argocd.Reference) bool {
		return r.Source == generator && !r.Pinned && slices.ContainsFunc(changes, func(c Change) bool { return c.ID == r.ID })
	})
}

func (p *Previewer) evaluateSets(ctx context.Context, scope argocd.Scope, old, next *argocd.ApplicationSet, changes []Change) (was, is appset.Result) {
	live := &snapshot{objects: p.Loader.Pipeline.Resolver.Objects}
	renderer := p.Loader.Pipeline.Renderer
	return scope.EvaluateSet(ctx, renderer, old, overlay{live, changes, before}), scope.EvaluateSet(ctx, renderer, next, overlay{live, changes, after})
}
