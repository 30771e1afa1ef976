package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// checkDelivery refuses arguments that could never have their effect.
func (r *objectResource) checkDelivery(m *objectModel) error {
	const held = "with refresh = false in the provider's argocd argument, "
	switch {
	case m.Atomic.ValueBool() && m.WaitFor.IsNull():
		return errors.New("atomic needs wait_for, which tells whether an update has failed")
	case !r.autoRefresh && m.Shared.ValueBool():
		return errors.New(held + "an object cannot be shared: any other entry's write would deliver this one's change")
	case !r.autoRefresh && m.WaitFor.ValueString() != "":
		return errors.New(held + "writing this object refreshes nothing. Set wait_for on its helmbridge_refresh")
	default:
		return nil
	}
}

// prepareDelivery tells the server, in an object that is about to be written, who changes it, why, and what to do with that.
func (r *objectResource) prepareDelivery(ctx context.Context, want *kube.Object, h history, awaitsVerdict bool) {
	want.Annotations[kube.UserAnnotation] = r.kube.User(ctx)
	if r.changeCause != "" && want.Annotations[kube.CauseAnnotation] == "" {
		want.Annotations[kube.CauseAnnotation] = r.changeCause
	}
	switch {
	case len(argocd.Projects(want))+len(argocd.Projects(&h.live)) == 0:
	case !r.autoRefresh:
		want.Annotations[protocol.RequestAnnotation] = protocol.Hold.Annotation()
	case awaitsVerdict:
		want.Annotations[protocol.RequestAnnotation] = protocol.Deliver.Annotation()
		want.Annotations[pendingMark(want, want.Manager)] = "change"
	}
}

// checkCovered refuses a change that no server would bring to the sidecar's Applications.
func (r *objectResource) checkCovered(ctx context.Context, want *kube.Object, h history) error {
	projects := slices.Concat(argocd.Projects(want), argocd.Projects(&h.live))
	if len(projects) == 0 {
		return nil
	}
	if err := r.watcher.CheckCovered(ctx, want.ID, projects); err != nil {
		return fmt.Errorf("%s is not written. %w", want.ID, err)
	}
	return nil
}

// deliver awaits the deletions that a write causes and the verdict on it, and records what is left.
func (r *objectResource) deliver(ctx context.Context, diags *diag.Diagnostics, private privateState, plan *objectModel, h history,
	p published,
) verdict.Results {
	began := time.Now()
	wait := plan.wait()
	pending := hasPendingMark(p.object, p.ledger.Manager)
	var results verdict.Results
	switch {
	case !r.autoRefresh:
		r.heldChanges.Store(p.object.ID, p.change)
	case wait.Goal > verdict.NoStage && (pending || !plan.Revision.Equal(h.state.Revision)):
		results = r.watcher.Await(ctx, wait, p.change)
	case pending:
		results = r.watcher.AwaitBriefly(ctx, p.change)
	}
	addMessages(diags, results, writtenAndPending)
	pending = r.recordPendingWrite(ctx, diags, private, results, p)
	err := r.awaitGenerated(ctx, diags, private, p, timeoutOrDefault(plan.Timeout)-time.Since(began))
	failed(diags, "Applications that "+p.object.String()+" no longer generates stay", err)
	plan.RefreshPending = types.BoolValue(pending || err != nil && plan.RefreshPending.IsUnknown())
	return results
}

// recordPendingWrite is recordPending, and also removes an entry's own pending mark, which no other writer's change concerns.
func (r *objectResource) recordPendingWrite(ctx context.Context, diags *diag.Diagnostics, private privateState, results verdict.Results, p published) bool {
	pending := r.recordPending(ctx, diags, private, results, p.change)
	if mark := publish.EntryPendingAnnotation.Of(p.ledger.Manager); !pending && p.object.Annotations[mark] != "" {
		remove := func() error { return r.kube.RemoveAnnotations(ctx, p.object.ID, "", mark) }
		failed(diags, "Cannot remove the pending mark", r.kube.TakeTurn(ctx, p.object.ID, remove))
	}
	return pending
}

// deliverRemoval looks at what became of a deletion or, if the object stays, of the removal of this resource's keys.
func (r *objectResource) deliverRemoval(ctx context.Context, diags *diag.Diagnostics, change verdict.Change) {
	if r.autoRefresh && len(change.Projects) > 0 {
		report := r.watcher.AwaitBriefly(ctx, change)
		addMessages(diags, report, "Until a server delivers the change, the Applications keep their manifests.")
		failed(diags, "Cannot remove the pending mark", r.watcher.ClearPending(ctx, report))
	}
}

// warnOfPredictions warns at plan of the verdicts that need no render. The same apply may still fix their cause.
func (r *objectResource) warnOfPredictions(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, planned preview.Change) {
	change := verdict.NewChange(planned.ID, planned.Before, planned.After)
	change.AllowOverridden = sortedTexts(plan.AllowOverridden)
	if planned.Knowledge == preview.AfterUnknown {
		change.Object = planned.Before
		change.Paths = nil
	}
	if change.Object == nil {
		return
	}
	for _, m := range r.watcher.Predict(ctx, verdict.ParseStage(plan.WaitFor.ValueString()), change).Messages() {
		// What a change takes away has a warning of its own.
		if m.State != verdict.Failed || !planned.TakesAway() {
			diags.AddWarning(m.Summary, m.Detail)
		}
	}
}
