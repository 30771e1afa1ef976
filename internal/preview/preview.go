// Package preview tells which objects and fields a change would alter in the
// Applications that it reaches, by rendering each before and after it.
//
// The provider cannot know which values are sensitive, so without a Disclosure no
// Outcome holds a value, or a name or key that may derive from a changed value or a secret.
// It fetches only what Applications name whose AppProject admits them.
package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// concurrency bounds the Applications whose renders are in memory. It is above the number of workers, so that downloads overlap renders.
const concurrency = 6

// Previewer makes the previews of one run, which share their downloads and their equal renders. It is safe for concurrent use.
type Previewer struct {
	// Loader reads the live objects.
	Loader reposerver.Loader
	// Cluster's version and APIs stand for those of every destination.
	Cluster       *kube.Client
	RemoteSchemas bool
	// Undecided is the error of whatever cannot be done before the apply. It never counts as a broken render.
	Undecided error
	// EitherHelm also counts what breaks Argo CD's own Helm source under Helm 3, where the Loader names no version.
	EitherHelm bool
	Disclosure *Disclosure
	// Progress, if set, is told as each Application is begun, perhaps of several at once.
	Progress func(number, all int)

	inherited once.Map[*argocd.Survey, *argocd.Survey]
	renders   once.Map[renderKey, *rendering]
	// kept counts the bytes of the renders that were offered to renders for keeping.
	kept atomic.Int64
	// hooksChanged holds the keys of Applications.
	hooksChanged sync.Map
}

// ChangesHook reports whether a preview of this run has found a change in one of an Application's hooks.
func (p *Previewer) ChangesHook(app string) bool {
	_, found := p.hooksChanged.Load(app)
	return found
}

// Together previews changes and edits that are delivered together, in all the Applications that they reach. All else is taken as it is live.
func (p *Previewer) Together(ctx context.Context, survey *argocd.Survey, changes []Change, edits ...*Edit) Outcomes {
	survey, _ = p.inherited.Do(survey, func() (*argocd.Survey, error) { return survey.WithInherited(ctx, p.Cluster), nil })
	t := &tree{p, survey, &snapshot{objects: p.Loader.Pipeline.Resolver.Objects}}
	var roots []*step
	for _, e := range edits {
		from := parent{root: e.Next.Key(), changes: slices.Concat(changes, e.Changes), placeholders: e.Placeholders}
		roots = append(roots, &step{root: from.root, run: func() (Outcome, []*step) { return t.edit(ctx, from, e) }})
	}
	generations, setsErr := p.Generations(ctx, survey, changes)
	for _, g := range generations {
		roots = append(roots, t.setSteps(ctx, parent{root: g.Set.String(), changes: changes}, g)...)
	}
	for _, c := range survey.ConsumersOf(grantsOf(changes)) {
		from := parent{root: c.App.Key(), changes: changes}
		if !slices.ContainsFunc(roots, func(s *step) bool { return cmp.Or(s.app, s.root) == from.root }) {
			roots = append(roots, &step{root: from.root, run: func() (Outcome, []*step) { return t.consumer(ctx, from, c) }})
		}
	}
	outcomes := t.walk(roots)
	for _, change := range changes {
		outcomes.addLosses(change.Losses(survey))
	}
	if setsErr != nil {
		outcomes = append(outcomes, NotPreviewedFor(survey.Namespace+"/*", setsErr))
	}
	return outcomes
}

func (t *tree) consumer(ctx context.Context, from parent, consumer argocd.Consumer) (outcome Outcome, children []*step) {
	app := consumer.App
	read := ChangesRead(from.changes, consumer.References)
	following := slices.DeleteFunc(slices.Clone(consumer.References), func(r argocd.Reference) bool { return r.Pinned && !losesAccess(r, read) })
	switch {
	case consumer.Admission != argocd.Admitted:
		outcome = NotPreviewedFor(app.Key(), unadmitted(t.survey))
	case slices.ContainsFunc(consumer.References, func(r argocd.Reference) bool { return r.Misspelt }):
		outcome = NotPreviewedFor(app.Key(), cmp.Or(t.survey.ServerErr, errors.New("it spells the server's address otherwise than the server does")))
	case len(following) == 0:
		outcome = Outcome{App: app.Key(), Notes: []string{"keeps the commit that its targetRevision names"}}
	default:
		sources := readers(app, following)
		c := t.comparison(t.survey.Scope, t.live, read)
		outcome, children = t.compare(ctx, from, c, c.side(app, sources, before), c.side(app, sources, after))
		outcome.Notes = append(outcome.Notes, unreadSources(app, sources, outcome.Objects)...)
	}
	outcome.destroyed = allDestroyed(read)
	return outcome, children
}

// ChangesRead picks the changes to the objects that the references name.
func ChangesRead(changes []Change, references []argocd.Reference) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
		return !slices.ContainsFunc(references, func(r argocd.Reference) bool { return r.ID == c.ID })
	})
}

const noAppProject = "no AppProject was found that admits its namespace and its sources. "

func unadmitted(survey *argocd.Survey) error {
	if errors.Is(survey.ProjectsErr, kube.ErrForbidden) {
		return errors.New("its AppProject cannot be read. " + argocd.Rule(survey.Namespace, argocd.AppProjects.Resource, "list"))
	}
	return errors.Join(errors.New(noAppProject+
		"To count project-scoped repositories and global projects, allow list on secrets and get on argocd-cm in "+survey.Namespace), survey.ProjectsErr)
}

// readers returns the indexes of the sources whose manifests depend on the references.
func readers(app *argocd.Application, references []argocd.Reference) []int {
	var indexes []int
	for i, src := range app.Sources() {
		reads := slices.ContainsFunc(references, func(r argocd.Reference) bool {
			return r.Source == i || r.Route == argocd.RouteGit && reposerver.ReadsRef(src, app.Sources()[r.Source].Ref)
		})
		if reads && reposerver.Renders(src) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// unreadSources names those that could undo the changes: a later source overrides an object, and an earlier one keeps it from going.
func unreadSources(app *argocd.Application, read []int, changes []diff.Change) []string {
	removes := slices.ContainsFunc(changes, isRemoval)
	var notes []string
	for _, i := range rendered(app) {
		if len(changes) > 0 && !slices.Contains(read, i) && (removes || i > read[0]) {
			notes = append(notes, fmt.Sprintf("%s was not read. Of the sources that define an object, Argo CD takes the last", app.Spec.SourcePath(i)))
		}
	}
	return notes
}

func rendered(app *argocd.Application) []int {
	var indexes []int
	for i, src := range app.Sources() {
		if reposerver.Renders(src) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
