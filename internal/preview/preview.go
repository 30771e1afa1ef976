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

	"golang.org/x/sync/errgroup"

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
	// Progress, if set, is told as each Application is begun.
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

// Together previews changes and edits that are delivered together. All else is taken as it is live.
func (p *Previewer) Together(ctx context.Context, survey *argocd.Survey, changes []Change, edits ...*Edit) Outcomes {
	survey, _ = p.inherited.Do(survey, func() (*argocd.Survey, error) { return survey.WithInherited(ctx, p.Cluster), nil })
	consumers := slices.DeleteFunc(survey.ConsumersOf(grantsOf(changes)), func(c argocd.Consumer) bool {
		return slices.ContainsFunc(edits, func(e *Edit) bool { return e.Next == c.App })
	})
	outcomes := make(Outcomes, len(consumers)+len(edits))
	live := &snapshot{objects: p.Loader.Pipeline.Resolver.Objects}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range outcomes {
		group.Go(func() error {
			if i < len(consumers) {
				read := ChangesRead(changes, consumers[i].References)
				outcomes[i] = p.consumer(ctx, survey, consumers[i], live, read)
				outcomes[i].destroyed = !slices.ContainsFunc(read, func(c Change) bool { return !c.destroyed })
			} else {
				outcomes[i] = p.Application(ctx, survey.Scope, edits[i-len(consumers)])
			}
			return nil
		})
		if p.Progress != nil {
			p.Progress(i+1, len(outcomes))
		}
	}
	_ = group.Wait()
	for _, change := range changes {
		for _, loss := range change.Losses(survey) {
			if i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.App == loss.App }); i >= 0 {
				outcomes[i].Losses = append(outcomes[i].Losses, loss)
				outcomes[i].destroyed = outcomes[i].destroyed || loss.destroyed && !loss.GoesOn
			}
		}
	}
	return outcomes
}

func (p *Previewer) consumer(ctx context.Context, survey *argocd.Survey, consumer argocd.Consumer, live *snapshot, changes []Change) Outcome {
	app := consumer.App
	if consumer.Admission != argocd.Admitted {
		return NotPreviewedFor(app.Key(), unadmitted(survey))
	}
	if slices.ContainsFunc(consumer.References, func(r argocd.Reference) bool { return r.Misspelt }) {
		return NotPreviewedFor(app.Key(), cmp.Or(survey.ServerErr, errors.New("it spells the server's address otherwise than the server does")))
	}
	following := slices.DeleteFunc(slices.Clone(consumer.References), func(r argocd.Reference) bool { return r.Pinned && !losesAccess(r, changes) })
	if len(following) == 0 {
		return Outcome{App: app.Key(), Notes: []string{"keeps the commit that its targetRevision names"}}
	}
	sources := readers(app, following)
	c := p.comparison(survey.Scope, live, changes)
	outcome := c.run(ctx, c.side(app, sources, before), c.side(app, sources, after))
	outcome.Notes = append(outcome.Notes, unreadSources(app, sources, outcome.Objects)...)
	return outcome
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
