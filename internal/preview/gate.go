package preview

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

const (
	objectHint = "Other objects were taken as they are live. If this change only works together with theirs, " +
		"set refresh = false in the provider's argocd argument and list the refs in a helmbridge_refresh, which previews them together. " +
		"A helmbridge_application that has the refs does so too, with its own change."
	lossHint = "Publish what replaces it first, then change the Applications, and only then take it away."
)

// Gate checks the resources of one Terraform run, one at a time. Terraform plans each resource again just before
// it applies it, with all values known. That second plan is the check before the write.
type Gate struct {
	*Previewer
	Policy
	Watcher *verdict.Watcher
	// Held is set if a write reaches no Application by itself, so that only its helmbridge_refresh previews it.
	Held bool

	// planned holds each Change of this run by its ID, for the resources that take a ref. Terraform plans those after the object.
	planned sync.Map
	// deleted holds the arguments of DeleteApplication.
	deleted sync.Map
}

// survey lists the Applications once a run, when they are first needed.
func (g *Gate) survey(ctx context.Context) *argocd.Survey { return g.Watcher.Survey(ctx, time.Time{}) }

// Write checks a write that changes what readers get.
func (g *Gate) Write(ctx context.Context, change Change) []Message {
	g.planned.Store(change.ID, change)
	_, messages := g.losses(ctx, change)
	if g.On() && !g.Held && change.Granted() {
		messages = append(messages, g.together(ctx, change.ID.String(), objectHint, change)...)
	}
	return messages
}

// Remove checks the deletion of an object, or of one writer's keys.
func (g *Gate) Remove(ctx context.Context, change Change) []Message {
	losses, messages := g.losses(ctx, change)
	// Without the object, only an Application that goes on has manifests to compare.
	if !g.On() || g.Held || !change.Granted() || change.After == nil && !slices.ContainsFunc(losses, func(l Loss) bool { return l.GoesOn }) {
		return messages
	}
	departing := g.departing(ctx)
	outcomes := slices.DeleteFunc(g.Together(ctx, g.survey(ctx), []Change{change}), func(o Outcome) bool { return departing[o.App] })
	if slices.ContainsFunc(outcomes, Outcome.hasLines) {
		messages = append(messages, g.message("Deleting "+change.ID.String()+" "+outcomes.Summary(), outcomes.Detail(), lossHint, outcomes...))
	}
	return messages
}

// DeleteApplication notes that the run deletes a helmbridge_application. Terraform plans that, and does it,
// before the deletion of what the resource depends on.
func (g *Gate) DeleteApplication(app string, withWorkloads bool) { g.deleted.Store(app, withWorkloads) }

// departing holds the Applications that the run deletes first.
func (g *Gate) departing(ctx context.Context) map[string]bool {
	departing := map[string]bool{}
	for key, withWorkloads := range g.deleted.Range {
		app, _ := key.(string)
		for _, key := range DeletedWith(g.survey(ctx), app, withWorkloads == true) {
			departing[key] = true
		}
	}
	return departing
}

// Refresh checks the changes to the objects in sources together. earlier are the sources of the last refresh.
func (g *Gate) Refresh(ctx context.Context, sources, earlier []source.Source) []Message {
	changes := g.ChangesTo(ctx, sources, earlier)
	if len(changes) == 0 {
		return nil
	}
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.ID.String()
	}
	return g.together(ctx, "The refresh for "+argocd.Abridge(names), "Correct the objects; until then no Application is refreshed.", changes...)
}

// Edit checks the planned attributes of a helmbridge_application, together with the changes to the objects that it names.
func (g *Gate) Edit(ctx context.Context, app string, attributes values.Tree) []Message {
	subject := "Application " + app
	edit, err := g.PlanEdit(ctx, attributes, func(sources, earlier []source.Source) ([]Change, error) {
		return g.ChangesTo(ctx, sources, earlier), nil
	})
	switch {
	case err != nil:
		return []Message{g.Cannot(subject, app, err)}
	case edit == nil:
		return nil
	}
	outcomes := g.Together(ctx, g.survey(ctx), nil, edit)
	own := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.App == app })
	return []Message{g.describe(subject+" "+outcomes[own].Summary(), "Correct the Application or its values.", outcomes)}
}

// Cannot words a preview that failed as a whole. app is empty if it is not known whom that concerns.
func (g *Gate) Cannot(subject, app string, err error) Message {
	// The apply plans each resource again, and then all is known.
	undecided := errors.Is(err, ErrNotKnownYet) || errors.Is(err, g.Undecided)
	return g.message(subject+" cannot be previewed", err.Error(), "", Outcome{App: app, Unchecked: !undecided})
}

// losses is silent where the Applications cannot be listed.
func (g *Gate) losses(ctx context.Context, change Change) ([]Loss, []Message) {
	if !change.TakesAway() {
		return nil, nil
	}
	survey := g.survey(ctx)
	losses := change.Losses(survey)
	departing := g.departing(ctx)
	// An Application that its set deletes along with the key loses nothing.
	if slices.ContainsFunc(losses, func(l Loss) bool { return survey.App(l.App).SetKey() != "" }) {
		generations, _ := g.Generations(ctx, survey, []Change{change})
		for _, generation := range generations {
			for _, app := range generation.Apps {
				if app.Next == nil {
					departing[app.Old.Key()] = true
				}
			}
		}
	}
	losses = slices.DeleteFunc(losses, func(l Loss) bool { return departing[l.App] })
	if len(losses) == 0 {
		return nil, nil
	}
	var outcomes Outcomes
	for _, loss := range losses {
		outcomes = append(outcomes, Outcome{App: loss.App, Losses: []Loss{loss}})
	}
	summary, detail := change.describeLosses(losses)
	return losses, []Message{g.message(summary, detail, lossHint, outcomes...)}
}

// together previews changes that are delivered together. hint says what to do about an Application that breaks.
func (g *Gate) together(ctx context.Context, subject, hint string, changes ...Change) (messages []Message) {
	survey := g.survey(ctx)
	for _, change := range changes {
		if err := survey.Missed(change.ID); err != nil {
			messages = append(messages, g.Cannot(subject, "", err))
		}
	}
	if outcomes := g.Together(ctx, survey, changes); len(outcomes) > 0 {
		messages = append(messages, g.describe(subject+" "+outcomes.Summary(), hint, outcomes))
	}
	return messages
}

func (g *Gate) describe(summary, hint string, outcomes Outcomes) Message {
	if outcomes.Count(Breaks) == 0 {
		hint = ""
	}
	return g.message(summary, outcomes.Detail(), hint, outcomes...)
}

// ChangesTo returns the changes to the objects in sources. One whose revision is
// not that in earlier, and that this run does not change, was written by another run.
func (g *Gate) ChangesTo(ctx context.Context, sources, earlier []source.Source) []Change {
	namespace := g.Watcher.Scope.ValuesNamespace
	var changes []Change
	for _, s := range sources {
		object := s.Object()
		if object == nil || slices.ContainsFunc(changes, func(c Change) bool { return c.ID == object.ID(namespace) }) {
			continue
		}
		id := object.ID(namespace)
		stored, _ := g.planned.Load(id)
		rewritten := slices.ContainsFunc(earlier, func(e source.Source) bool {
			return e.Object() != nil && e.Object().ID(namespace) == id && e.Object().Revision != object.Revision
		})
		if change, planned := stored.(Change); planned {
			changes = append(changes, change)
		} else if stillToCome := object.Revision == Placeholder; rewritten || stillToCome {
			changes = append(changes, g.writtenElsewhere(ctx, id, stillToCome)...)
		}
	}
	return changes
}

// writtenElsewhere describes a write of an earlier run or, if that is still to come, of another provider block.
func (g *Gate) writtenElsewhere(ctx context.Context, id kube.ID, stillToCome bool) []Change {
	live, err := g.Cluster.Get(ctx, id)
	switch {
	case stillToCome:
		return []Change{{ID: id, Before: live, After: live, Knowledge: AfterUnknown}}
	case err != nil:
		return nil
	default:
		return []Change{{ID: id, Before: live, After: live, Knowledge: BeforeUnknown}}
	}
}
