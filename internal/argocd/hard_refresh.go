package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// hardRefresh renders anew without changing the source. Argo CD does not then
// sync by itself, or syncs without hooks, so we start the sync that it owes.
func (r *Refresher) hardRefresh(ctx context.Context, before *application) error {
	app, err := reconcile(ctx, r.Client, before.target(), "hard")
	if err == nil {
		if err := app.renderError(); err != nil {
			return PendingError{err}
		}
		if app.owesSync(before) {
			err = r.sync(ctx, app.target())
		}
	}
	if err != nil && ctx.Err() != nil {
		return PendingError{errors.New("Argo CD's application controller did not finish in time. Check that it runs, or raise timeout in the provider's argocd argument")} //nolint:staticcheck // a name
	}
	return err
}

// owesSync follows the rules of Argo CD's automated sync.
func (a *application) owesSync(before *application) bool {
	if !a.automated() {
		return false
	}
	auto := a.Spec.SyncPolicy.Automated
	kept, differs := false, false
	for _, resource := range a.Status.Resources {
		kept = kept || !resource.RequiresPruning
		differs = differs || resource.Status == "OutOfSync" && (auto.Prune || !resource.RequiresPruning)
	}
	if !kept && !auto.AllowEmpty {
		return false
	}
	// A running sync has the old manifests, and one that selfHeal just began has no hooks.
	return differs || a.Operation != nil || a.Status.OperationState.StartedAt != before.Status.OperationState.StartedAt
}

func (r *Refresher) sync(ctx context.Context, t kube.Target) error {
	for {
		app, err := await(ctx, r.Client, t, func(a *application) bool { return a.Operation == nil })
		if err != nil || !app.automated() {
			return err
		}
		err = r.Client.Patch(ctx, t, types.MergePatchType, app.syncPatch(), nil)
		if !errors.Is(err, kube.ErrConflict) {
			if err != nil {
				err = fmt.Errorf("starting its sync: %w", err)
			}
			return err
		}
	}
}

func (a *application) syncPatch() map[string]any {
	policy := a.Spec.SyncPolicy
	if policy.Retry == nil {
		policy.Retry = json.RawMessage(`{"limit":5}`) // Argo CD's own default
	}
	return map[string]any{
		"metadata": kube.Metadata{ResourceVersion: a.Metadata.ResourceVersion},
		"operation": map[string]any{
			// Sync windows treat it as the automated sync that it stands for.
			"initiatedBy": map[string]any{"username": pluginName, "automated": true},
			"retry":       policy.Retry,
			"sync": map[string]any{
				"revision": a.Status.Sync.Revision, "revisions": a.Status.Sync.Revisions,
				"prune": policy.Automated.Prune, "syncOptions": policy.SyncOptions,
			},
		},
		// With the last sync's state left in place, hooks count as done and nothing is applied.
		"status": map[string]any{"operationState": nil},
	}
}
