package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// step is the preview of one Application, on the way down from one that the change reaches first.
type step struct {
	// An Application that several roots reach is previewed for each, since each may give it another spec.
	root, app string
	run       func() (Outcome, []*step)
	outcome   Outcome
}

func (s *step) Key() string { return s.root + " > " + s.app }

// tree is one preview of all that some changes reach.
type tree struct {
	*Previewer
	survey *argocd.Survey
	live   *snapshot
}

// walk runs the steps and all that they lead to. Of two outcomes for one Application it keeps the later, which has its new spec.
func (t *tree) walk(roots []*step) Outcomes {
	var begun atomic.Int64
	nodes := argocd.Walk(roots, concurrency, func(node *argocd.Node[*step]) (children []*step) {
		if number := int(begun.Add(1)); t.Progress != nil {
			t.Progress(number, max(number, len(roots)))
		}
		node.App.outcome, children = node.App.run()
		return children
	})
	var outcomes Outcomes
	for _, node := range nodes {
		o := node.App.outcome
		outcomes = slices.DeleteFunc(outcomes, func(earlier Outcome) bool { return earlier.App == o.App && earlier.isSet == o.isSet })
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// parent is what an Application or an ApplicationSet hands down to its children.
type parent struct {
	root    string
	changes []Change
	// isNew is set if it does not exist yet, and placeholders if the children's specs hold any.
	isNew, placeholders bool
	secrecy
}

// compare previews an Application, and gives a step for each child that the change adds to its render or alters there.
func (t *tree) compare(ctx context.Context, from parent, c *comparison, old, next *side) (Outcome, []*step) {
	c.placeholders = c.placeholders || from.placeholders
	outcome := c.run(ctx, old, next)
	if len(c.children) == 0 {
		return outcome, nil
	}
	from.isNew = old == nil
	from.placeholders = c.placeholders
	secrecyOf := c.names.secrecyOfChildren(ctx, from.secrecy)
	var steps []*step
	for _, child := range c.children {
		from.secrecy = secrecyOf(child.ID)
		if t.deploysHere(next.app, child.ID) {
			steps = append(steps, t.childSteps(ctx, from, child)...)
		}
	}
	return outcome, steps
}

// childrenIn picks the Applications and ApplicationSets that the changes may give other workloads.
func childrenIn(changes []diff.Change) (children []diff.Change) {
	for _, c := range changes {
		isChild := c.Kind == "Application" && c.After != nil || c.Kind == "ApplicationSet"
		if isChild && c.Group == argocd.Applications.Group && !c.Hook && isTrueChange(c) {
			children = append(children, c)
		}
	}
	return children
}

// deploysHere is false for a child that belongs to another Argo CD.
func (t *tree) deploysHere(app *argocd.Application, child diff.ID) bool {
	destination := app.Spec.Destination
	local := destination.IsOwnCluster() || destination.Server == "" && destination.Name == ""
	live := t.survey.Children(cmp.Or(t.survey.App(app.Key()), app))
	key := child.Namespace + "/" + child.Name
	isLive := slices.Contains(live.Sets, key) || slices.Contains(live.Apps, t.survey.App(key))
	return isLive || local && t.survey.Covers(child.Namespace)
}

func (t *tree) childSteps(ctx context.Context, from parent, child diff.Change) []*step {
	if child.Kind == "ApplicationSet" {
		old := decodeChild[argocd.ApplicationSet](child.Before, child.Namespace)
		next := decodeChild[argocd.ApplicationSet](child.After, child.Namespace)
		read := ChangesRead(from.changes, t.survey.SetReferences(cmp.Or(next, old)))
		return t.setSteps(ctx, from, t.Generation(ctx, t.survey.Scope, old, next, read))
	}
	old := decodeChild[argocd.Application](child.Before, child.Namespace)
	next := decodeChild[argocd.Application](child.After, child.Namespace)
	if live := t.survey.App(next.Key()); old == nil && live != nil {
		old = new(*live)
	}
	if old != nil && sameManifests(old, next) {
		return nil
	}
	return []*step{{root: from.root, app: next.Key(), run: func() (Outcome, []*step) { return t.child(ctx, from, old, next) }}}
}

// decodeChild gives nil for no manifest. It leaves out a field of the wrong type, for which the API server refuses the parent's sync.
func decodeChild[T any](manifest values.Tree, namespace string) (child *T) {
	text, _ := json.Marshal(values.Merge(manifest, values.Tree{"metadata": values.Tree{"namespace": namespace}}))
	if manifest != nil {
		_ = json.Unmarshal(text, &child)
	}
	return child
}

// child previews an Application whose spec its parent writes. old is nil for a new one.
func (t *tree) child(ctx context.Context, from parent, old, next *argocd.Application) (Outcome, []*step) {
	live := t.survey.App(next.Key())
	from.secrecy = from.forChild(live, next)
	outcome := NotPreviewedFor(next.Key(), unadmitted(t.survey))
	var steps []*step
	if t.survey.Projects.Admit(next) == argocd.Admitted && (old == nil || t.survey.Projects.Admit(old) == argocd.Admitted) {
		references := slices.Concat(t.survey.References(next), t.survey.References(cmp.Or(old, next)))
		c := t.comparison(t.survey.Scope, t.live, ChangesRead(from.changes, references))
		c.newMustRender = !from.isNew
		var oldSide *side
		if old != nil {
			old.Status = cmp.Or(live, old).Status
			oldSide = c.side(old, alterable(old, next), before)
		}
		outcome, steps = t.compare(ctx, from, c, oldSide, c.side(next, alterable(next, old), after))
	}
	// A new one has no workload to lose.
	outcome.Unchecked = outcome.Unchecked && old != nil
	outcome.destroyed = allDestroyed(from.changes)
	from.hide(&outcome)
	return outcome, steps
}

// alterable leaves out the sources that take no values and that the other version has too, such as a folder of further manifests.
func alterable(app, other *argocd.Application) []int {
	if other == nil || len(app.Sources()) == 1 || app.Spec.Destination != other.Spec.Destination {
		return rendered(app)
	}
	return slices.DeleteFunc(rendered(app), func(i int) bool {
		src := app.Sources()[i]
		same := func(o argocd.Source) bool { return equality.Semantic.DeepEqual(src, o) }
		return src.Helm == nil && src.Plugin == nil && slices.ContainsFunc(other.Sources(), same)
	})
}
