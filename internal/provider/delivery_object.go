package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// checkWaitFor refuses a wait that could never happen.
func (r *objectResource) checkWaitFor(m *objectModel) error {
	if r.autoRefresh || m.WaitFor.IsNull() || m.WaitFor.IsUnknown() {
		return nil
	}
	return errors.New("with refresh = false in the provider's argocd argument, writing this object refreshes nothing. Set wait_for on its helmbridge_refresh")
}

// before returns the object as it was before this write, or nil.
func (h history) before() *kube.Object {
	if h.live.UID == "" {
		return nil
	}
	return &h.live
}

// prepareDelivery tells the server, in an object that is about to be written, why it changes and what to do with that.
func (r *objectResource) prepareDelivery(want *kube.Object, h history, awaitsVerdict bool) {
	if r.changeCause != "" && want.Annotations[kube.CauseAnnotation] == "" {
		want.Annotations[kube.CauseAnnotation] = r.changeCause
	}
	switch {
	case len(argocd.Projects(want))+len(argocd.Projects(&h.live)) == 0:
	case !r.autoRefresh:
		want.Annotations[protocol.RequestAnnotation] = protocol.Hold.Annotation()
	case awaitsVerdict:
		want.Annotations[protocol.RequestAnnotation] = protocol.Deliver.Annotation()
		want.Annotations[protocol.PendingAnnotation] = "change"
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

// deliver awaits the verdict on a written object, and records what is left.
func (r *objectResource) deliver(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, h history, written *kube.Object, private privateState) {
	change := deliveryKey.load(ctx, diags, private).including(verdict.NewChange(written.ID, h.before(), written))
	goal := verdict.ParseStage(plan.WaitFor.ValueString())
	var report verdict.Results
	switch {
	case !r.autoRefresh:
		r.heldChanges.Store(written.ID, change)
	case goal > verdict.NoStage && (protocol.Pending(written) || !plan.Revision.Equal(h.state.Revision)):
		report = r.watcher.Await(ctx, verdict.Wait{Goal: goal}, change)
	case protocol.Pending(written):
		report = r.watcher.AwaitBriefly(ctx, change)
	}
	plan.RefreshPending = types.BoolValue(r.conclude(ctx, diags, private, report, change))
}

// deliverRemoval looks at what became of a deletion or, if other configurations share the object, of the removal of this one's keys.
func (r *objectResource) deliverRemoval(ctx context.Context, diags *diag.Diagnostics, h history, left *kube.Object) {
	if r.autoRefresh && len(argocd.Projects(&h.live)) > 0 {
		report := r.watcher.AwaitBriefly(ctx, verdict.NewChange(h.live.ID, &h.live, left))
		tell(diags, report, "Until a server delivers the change, the Applications keep their manifests.")
		failed(diags, "Cannot remove the pending mark", r.watcher.ClearPending(ctx, report))
	}
}

// foresee warns at plan of the verdicts that need no render. The same apply may still mend their cause.
func (r *objectResource) foresee(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, planned preview.Change) {
	change := verdict.NewChange(planned.ID, planned.Before, planned.After)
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
