package argocd

import (
	"context"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

var errNoAnswer = errors.New("its refresh, or a sync that came before, did not finish in time. " +
	"Check that Argo CD's application controller runs, or raise timeout in the provider's argocd argument")

// hardRefresh renders anew without changing the source.
func (r *Refresher) hardRefresh(ctx context.Context, app *application) (err error) {
	t := app.target()
	// A sync that fails on the old values would retry them for minutes.
	if !app.automated() || app.Operation != nil && app.Status.OperationState.RetryCount > 0 {
		app, err = reconcile(ctx, r.Client, t, "hard")
	}
	if err == nil && app.automated() {
		app, err = r.hardRefreshAndSync(ctx, t)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return PendingError{errNoAnswer}
	case err == nil && app.renderError() != nil:
		return PendingError{app.renderError()}
	default:
		return err
	}
}

// hardRefreshAndSync removes the record of the last sync along with its request.
// Argo CD does not sync a source twice, or with selfHeal does so without hooks;
// without the record it runs a whole automated sync, under all its own rules.
func (r *Refresher) hardRefreshAndSync(ctx context.Context, t kube.Target) (*application, error) {
	var record json.RawMessage
	quiet := func(a *application) bool { return a.idle() && a.Operation == nil }
	if _, err := patchWhen(ctx, r.Client, t, quiet, func(a *application) *statePatch {
		record = a.Status.OperationState.raw
		patch := newStatePatch(a, nil)
		patch.Metadata.Annotations = map[string]string{refreshAnnotation: "hard"}
		return patch
	}); err != nil {
		return nil, err
	}
	return patchWhen(ctx, r.Client, t, (*application).idle, func(a *application) *statePatch {
		// An Application that stays OutOfSync may be waiting for a sync window.
		if record == nil || a.Operation != nil || a.Status.OperationState.raw != nil || a.Status.Sync.Status == "OutOfSync" {
			return nil
		}
		return newStatePatch(a, record)
	})
}

// statePatch sets or removes the record of the last sync, unless the Application has changed.
type statePatch struct {
	Metadata kube.Metadata `json:"metadata"`
	Status   struct {
		OperationState json.RawMessage `json:"operationState"`
	} `json:"status"`
}

func newStatePatch(a *application, record json.RawMessage) *statePatch {
	patch := &statePatch{Metadata: kube.Metadata{ResourceVersion: a.Metadata.ResourceVersion}}
	patch.Status.OperationState = record
	return patch
}

// patchWhen waits until ready and sends what build gives, if anything. It returns what build saw.
func patchWhen(ctx context.Context, client *kube.Client, t kube.Target, ready func(*application) bool, build func(*application) *statePatch) (*application, error) {
	for {
		app, err := await(ctx, client, t, ready)
		if err != nil {
			return nil, err
		}
		if patch := build(app); patch != nil {
			err = client.Patch(ctx, t, types.MergePatchType, patch, nil)
		}
		if !errors.Is(err, kube.ErrConflict) {
			return app, err
		}
	}
}
