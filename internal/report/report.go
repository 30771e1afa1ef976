// Package report tells a reviewer what a whole Terraform plan does to Applications, with each field before and after.
//
// A plan says which values are sensitive. A report shows only what a render without those, and without secret sources, gives too.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// Report is the result, and its JSON is documented.
type Report struct {
	Version      int           `json:"version"`
	Summary      string        `json:"summary"`
	Failures     []string      `json:"failures,omitempty"`
	Notes        []string      `json:"notes,omitempty"`
	Applications []Application `json:"applications,omitempty"`
}

// Run is what a report is made with.
type Run struct {
	Previewer *preview.Previewer
	Watcher   *verdict.Watcher
	Policy    preview.Policy
}

type builder struct {
	Run
	*Plan
	Report
	live    once.Map[kube.ID, *kube.Object]
	changes map[kube.ID]*preview.Change
	// private holds the objects whose keys must not show.
	private         map[kube.ID]bool
	allowOverridden map[kube.ID][]string
	// unnamed holds the address of each Application whose naming is sensitive.
	unnamed map[string]string
	edits   []*preview.Edit
	// decided are the outcomes that take no render.
	decided preview.Outcomes
}

// Report renders each Application that the plan concerns, with all of the plan's changes.
func (run Run) Report(ctx context.Context, plan *Plan) (*Report, error) {
	run.Previewer.Disclosure = &plan.disclosure
	b := &builder{
		Run: run, Plan: plan, Report: Report{Version: 1, Notes: plan.notes},
		changes: map[kube.ID]*preview.Change{}, private: map[kube.ID]bool{}, unnamed: map[string]string{}, allowOverridden: map[kube.ID][]string{},
	}
	survey := b.Watcher.Scope.Survey(ctx, b.Watcher.Client)
	if survey.AppsErr != nil && !errors.Is(survey.AppsErr, kube.ErrNoResource) {
		return nil, survey.AppsErr
	}
	if len(survey.Apps) == 0 {
		b.Notes = append(b.Notes, "No Application exists yet in the namespace "+survey.Namespace+". If Argo CD is elsewhere, give --argocd-namespace.")
	}
	if err := b.keepThisCluster(ctx); err != nil {
		return nil, err
	}
	if err := b.planObjects(ctx); err != nil {
		return nil, err
	}
	var changes []preview.Change
	for _, id := range slices.SortedFunc(maps.Keys(b.changes), func(x, y kube.ID) int { return cmp.Compare(x.String(), y.String()) }) {
		if change := *b.changes[id]; change.After != change.Before {
			changes = append(changes, change)
		}
	}
	b.planApplications(ctx, survey)
	b.planForeignApplications(survey, changes)
	previewed := append(b.Previewer.Together(ctx, survey, changes, b.edits...), b.decided...)
	slices.SortFunc(previewed, func(x, y preview.Outcome) int { return cmp.Or(int(y.Effect-x.Effect), cmp.Compare(x.App, y.App)) })
	var predicted []verdict.Change
	for _, change := range changes {
		if err := survey.Missed(change.ID); err != nil {
			b.fail("%s: %v.", b.disclosure.Sensitive.Hide(change.ID.String()), err)
		}
		// A new object that lacks the keys which the plan does not hold would seem to fail its readers.
		if change.After != nil && (change.Before != nil || change.Knowledge <= preview.WithPlaceholders) {
			judged := verdict.NewChange(change.ID, change.Before, change.After)
			judged.AllowOverridden = b.allowOverridden[change.ID]
			predicted = append(predicted, judged)
		}
	}
	verdicts := b.Watcher.PredictIn(ctx, survey, verdict.NoStage, predicted...).Outcomes
	names := b.sensitiveNames(survey)
	for _, o := range previewed {
		b.add(o, verdicts, names)
	}
	b.Summary = "The plan " + previewed.Summary() + "."
	b.Notes = slices.DeleteFunc(append(b.Notes, previewed.Assumptions()), func(note string) bool { return note == "" })
	return &b.Report, ctx.Err()
}

func (b *builder) fail(format string, args ...any) {
	b.Failures = append(b.Failures, fmt.Sprintf(format, args...))
}

// sensitiveNames are the sensitive texts that a loss or a verdict may quote: those in names, keys and addresses.
func (b *builder) sensitiveNames(survey *argocd.Survey) preview.Marked {
	var names []string
	for _, change := range b.changes {
		for _, version := range []*kube.Object{change.Before, change.After} {
			names = slices.AppendSeq(append(names, change.ID.String()), maps.Keys(cmp.Or(version, &kube.Object{}).Data))
		}
	}
	for _, app := range survey.Apps {
		names = append(names, app.Project(), fmt.Sprint(survey.ReferencesOf(app)))
		for _, src := range app.Sources() {
			names = append(names, src.RepoURL, src.TargetRevision, src.Ref)
		}
	}
	return b.disclosure.Sensitive.Among(names...)
}

func (b *builder) add(o preview.Outcome, verdicts []verdict.Outcome, names preview.Marked) {
	for i, note := range o.Notes {
		o.Notes[i] = b.disclosure.Sensitive.HideInNote(note)
	}
	app := newApplication(o)
	for _, loss := range o.Losses {
		app.Notes = append(app.Notes, names.Hide(fmt.Sprintf("%s: the Application %s", loss.ID, loss.Consequence)))
	}
	for _, v := range verdicts {
		if v.App != o.App || v.State == verdict.Deployed || o.Deleted {
			continue
		}
		if v.State == verdict.Overridden && b.private[v.ID] {
			v.Reason = "a changed value loses to a later source"
		} else if v.State == verdict.Overridden {
			v.Reason = b.disclosure.Sensitive.Hide(v.Reason)
		}
		app.Verdicts = append(app.Verdicts, Obstacle{names.Hide(v.ID.String()), v.State, names.Hide(v.Cause()), v.Fix})
	}
	if address := b.unnamed[o.App]; address != "" {
		app = Application{Name: address, Status: app.Status, Notes: []string{"the details are hidden, since a name or the chart is sensitive"}}
	}
	if b.Policy.FailsReport(o) {
		b.fail("%s may stop rendering, or lose its values. To let it through, list it in preview_except or --except.", app.Name)
	}
	b.Applications = append(b.Applications, app)
}
