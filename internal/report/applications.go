package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// planApplications puts the Applications into the survey as they will be.
func (b *builder) planApplications(ctx context.Context, survey *argocd.Survey) {
	for _, r := range b.resources {
		if r.Type != applicationType {
			continue
		}
		was := values.TextAt(r.before, "namespace") + "/" + values.TextAt(r.before, "name")
		key := values.TextAt(r.after, "namespace") + "/" + values.TextAt(r.after, "name")
		// These reach a render, and its messages, by other ways than the values.
		naming := []string{"name", "namespace", "release_name", "destination.namespace", "chart", "path", "version"}
		if cmp.Or(firstMarked(r.Change.BeforeSensitive, naming...), firstMarked(r.Change.AfterSensitive, naming...)) != "" {
			b.unnamed[was] = r.Address
			b.unnamed[key] = r.Address
		}
		if r.before != nil && was != key {
			b.delete(survey, was, r.before["delete_workloads"] == true)
		}
		if r.after == nil || r.Change.Actions.NoOp() {
			continue
		}
		edit, err := b.Previewer.PlanEdit(ctx, r.after, func(sources, _ []source.Source) ([]preview.Change, error) { return b.changesTo(sources) })
		mark(b.disclosure.Unknown, r.after, r.Change.AfterUnknown, true)
		if edit != nil {
			edit.Next.Annotations = map[string]string{argocd.ManagedAnnotation: "true"}
		}
		if edit != nil || err != nil {
			b.replace(survey, key, edit, err)
		}
	}
}

// replace puts an edit in the place of a live Application or, after an error, says why that is not rendered.
func (b *builder) replace(survey *argocd.Survey, key string, edit *preview.Edit, err error) {
	survey.Apps = slices.DeleteFunc(survey.Apps, func(app *argocd.Application) bool { return app.Key() == key })
	if err != nil {
		b.decided = append(b.decided, preview.NotPreviewedFor(key, err))
		return
	}
	survey.Apps = append(survey.Apps, edit.Next)
	b.edits = append(b.edits, edit)
}

func (b *builder) delete(survey *argocd.Survey, key string, withWorkloads bool) {
	note := "is deleted" + when(withWorkloads, ", with all that it has deployed")
	// A survey is indexed at its first question, and this one is still being edited.
	for _, key := range preview.DeletedWith(&argocd.Survey{Scope: survey.Scope, Apps: survey.Apps}, key, withWorkloads) {
		survey.Apps = slices.DeleteFunc(survey.Apps, func(app *argocd.Application) bool { return app.Key() == key })
		b.decided = append(b.decided, preview.Outcome{App: key, Effect: preview.Changes, Notes: []string{note}})
		note = "is deleted with its parent"
	}
}

// changesTo picks the changes to the objects in sources.
func (b *builder) changesTo(sources []source.Source) (changes []preview.Change, err error) {
	for _, s := range sources {
		if o := s.Object(); o != nil {
			change, planned := b.changes[o.ID(b.Watcher.Scope.ValuesNamespace)]
			if planned && change.After != change.Before {
				changes = append(changes, *change)
			} else if o.Revision == preview.Placeholder {
				return nil, preview.ErrNotKnownYet
			}
		}
	}
	return changes, nil
}
