package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// planApplications puts the Applications into the survey as they will be.
func (b *builder) planApplications(ctx context.Context, survey *argocd.Survey) (edits []*preview.Edit, outcomes []preview.Outcome) {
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
			survey.Apps = slices.DeleteFunc(survey.Apps, func(app *argocd.Application) bool { return app.Key() == was })
			note := "is deleted" + when(r.before["delete_workloads"] == true, ", with all that it has deployed")
			outcomes = append(outcomes, preview.Outcome{App: was, Verdict: preview.Changes, Notes: []string{note}})
		}
		if r.after == nil || r.Change.Actions.NoOp() {
			continue
		}
		edit, alters, err := b.edit(ctx, r)
		if alters || err != nil {
			survey.Apps = slices.DeleteFunc(survey.Apps, func(app *argocd.Application) bool { return app.Key() == key })
		}
		if err != nil {
			outcomes = append(outcomes, preview.NotPreviewedFor(key, err))
		} else if alters {
			edit.Next.Annotations = map[string]string{argocd.ManagedAnnotation: "true"}
			survey.Apps = append(survey.Apps, edit.Next)
			edits = append(edits, edit)
		}
	}
	return edits, outcomes
}

func (b *builder) edit(ctx context.Context, r *resource) (e *preview.Edit, alters bool, err error) {
	a := r.after
	for name, attribute := range a {
		if preview.HasUnknown(attribute) && !slices.Contains(preview.NotRendered, name) {
			return nil, false, preview.ErrNotKnownYet
		}
	}
	if e, err = b.Previewer.NewEdit(ctx, values.TextAt(a, "namespace"), values.TextAt(a, "name")); err != nil {
		return nil, false, err
	}
	_, oldValues := e.OldValues()
	sources, changes, placeholders, sourcesErr := b.sources(r, oldValues)
	e.Placeholders = placeholders
	d := application.FromArguments(a)
	d.Sources = sources
	if d.Patches, err = patch.Decode("patches", a["patches"]); err != nil || sourcesErr != nil {
		return nil, false, cmp.Or(sourcesErr, err)
	}
	if !d.Native && !d.Plain() {
		d.HelmVersion = cmp.Or(d.HelmVersion, b.Previewer.Loader.HelmVersion)
	}
	alters, err = b.Previewer.Define(ctx, e, d, changes)
	return e, alters, err
}

// sources decodes a resource's values_sources with placeholders, and picks the changes to the objects in it.
func (b *builder) sources(r *resource, old values.Tree) (sources []source.Source, changes []preview.Change, placeholders bool, err error) {
	list := r.after["values_sources"]
	if placeholders = preview.FillSources(list, old); preview.HasUnknown(list) {
		return nil, nil, false, preview.ErrNotKnownYet
	}
	mark(b.disclosure.Unknown, r.after, r.Change.AfterUnknown, true)
	sources, err = source.Decode("values_sources", list)
	for _, s := range sources {
		if o := s.Object(); o != nil {
			change, planned := b.changes[o.ID(b.Watcher.Scope.ValuesNamespace)]
			if planned && change.After != change.Before {
				changes = append(changes, *change)
			} else if o.Revision == preview.Placeholder {
				return nil, nil, false, preview.ErrNotKnownYet
			}
		}
	}
	return sources, changes, placeholders, err
}
