package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
)

// Wait blocks until what was last written is synced, or returns Argo CD's reason why not.
func (m Managed) Wait(ctx context.Context) error {
	// Until the controller has looked, the status describes the previous spec.
	app, err := reconcile(ctx, m.Client, m.target(), "normal")
	if err == nil {
		app, err = await(ctx, m.Client, m.target(), func(a *application) bool { return a.failure() != nil || a.synced() })
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s was not synced in time: %s", m, app.progress())
	}
	return m.describe(cmp.Or(err, app.failure()))
}

func (a *application) synced() bool { return a.Operation == nil && a.Status.Sync.Status == "Synced" }

func (a *application) failure() error {
	if err := a.renderError(); err != nil || a.Operation != nil {
		return err
	}
	for _, c := range a.Status.Conditions {
		if c.Type == "SyncError" {
			return errors.New(c.Message)
		}
	}
	// A failed hook leaves every resource Synced.
	if state := a.Status.OperationState; (state.Phase == "Failed" || state.Phase == "Error") && a.lastSyncIsCurrent() {
		return fmt.Errorf("the sync failed: %s", state.Message)
	}
	return nil
}

func (a *application) lastSyncIsCurrent() bool {
	return a.Spec.Source != nil && reflect.DeepEqual(*a.Spec.Source, a.Status.OperationState.SyncResult.Source)
}

func (a *application) progress() string {
	switch state := a.Status.OperationState; {
	case !a.idle() || a.Status.Sync.Status == "":
		return "Argo CD's application controller has not looked at it"
	case a.Operation != nil:
		return "its sync is still running: " + state.Message
	case !a.automated():
		return fmt.Sprintf("it is %s and has no automated sync. Sync it, or set syncPolicy.automated in spec", a.Status.Sync.Status)
	default:
		return "it is " + a.Status.Sync.Status
	}
}
