package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// checkWrite refuses to write want if that deletes an Application without delete_applications.
func (r *objectResource) checkWrite(ctx context.Context, want *kube.Object, owner publish.Owner, h history, allowed bool) (d preview.Deletions, err error) {
	change := preview.NewChange(want.ID, &h.live)
	change.Write(h.writer(owner), want.Data, argocd.Projects(want), preview.Known)
	projects := argocd.Projects(change.After)
	if r.kind != kube.ConfigMap || len(projects) == 0 || r.watcher.Scope.NoSetReads(ctx, r.kube, argocd.Granted{want.ID: projects}) {
		return d, nil
	}
	d, err = r.previews.CheckDeletions(ctx, r.watcher.Survey(ctx, time.Now()), change, h.allowance(owner, allowed))
	if err != nil {
		// The survey may show what came of another entry's write, which h.live lacks.
		if latest, readErr := r.kube.Get(ctx, want.ID); readErr == nil && latest.ResourceVersion != h.live.ResourceVersion {
			return d, kube.ErrConflict
		}
		return d, fmt.Errorf("%s is not written: %w", want.ID, err)
	}
	return d, nil
}

func (h history) allowance(owner publish.Owner, deleteApplications bool) preview.DeletionAllowance {
	return preview.DeletionAllowance{DeleteApplications: deleteApplications, Keys: owner.Removable(kube.Fields{Keys: h.ledger.Keys}).Keys}
}

// checkPlan is checkWrite at plan. write is nil for a destroy. What is unknown or unreadable now is left to the check before the write.
func (r *objectResource) checkPlan(ctx context.Context, diags *diag.Diagnostics, config, plan *objectModel, h history, write *publish.Write) {
	if r.kind != kube.ConfigMap || plan.Name.IsUnknown() || plan.Namespace.IsUnknown() || len(plan.projects())+len(argocd.Projects(&h.live)) == 0 {
		return
	}
	check := func(surveyedAfter time.Time) error {
		var unread error
		if h.live, unread = r.live(ctx, plan); unread != nil {
			return nil //nolint:nilerr // The cluster may not exist yet.
		}
		owner := publish.OwnerOf(h.live, h.ledger, nil)
		change := preview.NewChange(r.id(plan), &h.live)
		if write != nil {
			change = r.plannedChange(ctx, config, plan, h, *write)
		} else if owner.Shared() || plan.Shared.ValueBool() || plan.DeleteApplications.ValueBool() {
			change.Write(h.writer(owner), nil, argocd.Projects(&h.live), preview.Known)
		} else {
			return nil
		}
		allowed := h.allowance(owner, plan.DeleteApplications.ValueBool() || plan.DeleteApplications.IsUnknown())
		// Keys that a creation finds are those of the resource that it replaces, or the write is refused.
		if !h.exists() {
			allowed.Keys = write.Keys()
		}
		_, err := r.previews.CheckDeletions(ctx, r.watcher.Survey(ctx, surveyedAfter), change, allowed)
		return err
	}
	// One survey serves a whole plan, but in the plan that precedes each write it may be stale.
	err := check(time.Time{})
	if err != nil {
		err = check(time.Now())
	}
	if summary := r.id(plan).String() + " may not delete Applications"; errors.Is(err, preview.ErrDeletionUndecided) {
		diags.AddWarning(summary, err.Error())
	} else {
		failed(diags, summary, err)
	}
}

// awaitGenerated waits until the Applications that a write makes ApplicationSets delete are gone.
func (r *objectResource) awaitGenerated(ctx context.Context, diags *diag.Diagnostics, private privateState, p published, timeout time.Duration) error {
	deleted := p.deletions.Certain
	if len(p.deletions.Possible) > 0 {
		if r.watcher.Await(ctx, verdict.Wait{}, p.change).Pending(p.change.ID) {
			return errors.New("no ApplicationSet has confirmed the change, so it is not known which Applications go. See helmbridge status")
		}
		survey := r.watcher.Survey(ctx, time.Now())
		going := slices.DeleteFunc(p.deletions.Possible, func(before *argocd.Application) bool {
			app := survey.App(before.Key())
			return survey.AppsErr == nil && (app == nil || app.DeletionTimestamp == nil)
		})
		deleted = append(deleted, going...)
	}
	return r.awaitDeletions(ctx, diags, private, deleted, timeout, r.keptBySet)
}

// keptBySet reports whether an Application stays because its set generates it again, as after a revert or when it moves to another key.
func (r *objectResource) keptBySet(ctx context.Context, survey *argocd.Survey, app *argocd.Application) bool {
	set, _ := survey.Set(ctx, app.SetKey())
	if set == nil || app.DeletionTimestamp != nil {
		return false
	}
	return !set.Deletes() || survey.EvaluateSet(ctx, r.pipeline.Renderer, set, r.kube).ByName()[app.Name].Name != ""
}

// awaitDeletions waits until these Applications are gone, and those that an earlier run gave up on. It stops waiting for one that is kept, if that is given.
func (c *clients) awaitDeletions(ctx context.Context, diags *diag.Diagnostics, private privateState, deleted []*argocd.Application, timeout time.Duration,
	kept func(context.Context, *argocd.Survey, *argocd.Application) bool,
) error {
	awaited := deletionsKey.load(ctx, diags, private)
	for _, deletion := range application.DeletionsOf(deleted...) {
		if !slices.Contains(awaited, deletion) {
			awaited = append(awaited, deletion)
		}
	}
	defer func() { deletionsKey.save(ctx, diags, private, awaited) }()
	const recheck = 10 * time.Second
	for deadline := time.Now().Add(timeout); ; {
		staying, err := application.AwaitGone(ctx, c.kube, awaited, min(recheck, time.Until(deadline)))
		if err != nil {
			return fmt.Errorf("waiting for the deletion of Applications: %w", err)
		}
		if len(staying) > 0 && kept != nil {
			survey := c.watcher.Survey(ctx, time.Now())
			staying = slices.DeleteFunc(staying, func(app *argocd.Application) bool { return kept(ctx, survey, app) })
		}
		if awaited = application.DeletionsOf(staying...); len(awaited) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return stayingError(c.watcher.Survey(ctx, time.Time{}), staying)
		}
	}
}

func stayingError(survey *argocd.Survey, staying []*argocd.Application) error {
	const named = 10
	var lines []string
	for _, app := range staying[:min(len(staying), named)] {
		lines = append(lines, fmt.Sprintf("%s: %s", app, whyItStays(survey, app)))
	}
	if len(staying) > named {
		lines = append(lines, fmt.Sprintf("and %d more", len(staying)-named))
	}
	return fmt.Errorf("these are not gone in time:\n\n%s\n\nFix the cause or raise timeout, and apply again", strings.Join(lines, "\n"))
}

func whyItStays(survey *argocd.Survey, app *argocd.Application) string {
	switch {
	case app.DeletionTimestamp == nil && app.SetKey() != "":
		return "the ApplicationSet " + app.SetKey() + " has not deleted it"
	case app.DeletionTimestamp == nil:
		return "its parent has not deleted it, as happens where that lacks the finalizer " + argocd.CascadeFinalizer
	}
	reason := "it waits for Argo CD to finish " + strings.Join(app.Finalizers, ", ")
	for _, condition := range app.Status.Conditions {
		if condition.Type == "DeletionError" {
			reason += ". Argo CD reports a DeletionError: " + verdict.ForeignText(survey, app, condition.Message)
		}
	}
	return reason
}
