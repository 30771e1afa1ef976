package provider

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
)

func (r *applicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	const summary = "Cannot delete the Application"
	diags := &resp.Diagnostics
	next := takeSuccessor(ctx, diags, resp.Private)
	m, app := r.load(ctx, diags, req.State)
	// Only a creation whose wait has failed leaves no revision.
	switch firstWaitFailed := next != nil && m.Revision.IsNull(); {
	case firstWaitFailed && next.Unknown:
		failed(diags, summary, unknownSuccessor(app))
	case firstWaitFailed && next.Address == m.String():
		failed(diags, summary, app.HandOver(ctx))
	default:
		failed(diags, summary, r.remove(ctx, diags, resp.Private, m, app))
	}
}

// remove deletes the Application, and waits until it is gone. With delete_workloads it waits for its descendants too.
func (r *applicationResource) remove(ctx context.Context, diags *diag.Diagnostics, private privateState, m *applicationModel, app application.Managed) error {
	live, err := app.Get(ctx)
	if err != nil {
		return err
	}
	var deleted []*argocd.Application
	if live != nil {
		deleted = append(deleted, live.Application())
	}
	isRoot := live != nil && slices.ContainsFunc(live.Status.Resources, func(o argocd.Resource) bool { return o.Group == argocd.Applications.Group })
	if isRoot && m.DeleteWorkloads.ValueBool() {
		survey := r.watcher.Survey(ctx, time.Now())
		if survey.AppsErr != nil {
			return survey.AppsErr
		}
		descendants, orphans := survey.Cascade(cmp.Or(survey.App(m.String()), deleted[0]))
		// Nothing deletes the orphans, so the wait ends in an error that names them.
		deleted = slices.Concat(deleted, descendants, orphans)
	}
	if err := app.Delete(ctx, m.DeleteWorkloads.ValueBool()); err != nil {
		return err
	}
	return r.awaitDeletions(ctx, diags, private, deleted, timeoutOrDefault(m.Timeout), nil)
}

// descendantsLinger reports whether an earlier destroy has left descendants that Argo CD is still deleting.
func (r *applicationResource) descendantsLinger(ctx context.Context, diags *diag.Diagnostics, private privateState) bool {
	staying, err := application.AwaitGone(ctx, r.kube, deletionsKey.load(ctx, diags, private), 0)
	return failed(diags, "Cannot read the Application's descendants", err) ||
		slices.ContainsFunc(staying, func(app *argocd.Application) bool { return app.DeletionTimestamp != nil })
}
