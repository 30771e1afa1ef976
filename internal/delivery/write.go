package delivery

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// TouchPause is how long Argo CD gets to act on a version of an Application, before it is taken to have overlooked that.
const TouchPause = 10 * time.Second

// Write delivers a write of an Application for the one who made it. The write has asked for a refresh.
type Write struct {
	Client *kube.Client
	Scope  argocd.Scope
	// Written has the status that the Application had at the write.
	Written *argocd.Application
	// NewValues is set if its values have changed.
	NewValues bool

	state State
	// version is the last that Step was given, or "" before the first step.
	version string
	touchAt time.Time
}

// Step takes the next action for the latest version of the Application.
// busy is set while the status does not show all that the write will lead to.
func (w *Write) Step(ctx context.Context, app *argocd.Application) (busy bool, err error) {
	now := time.Now()
	if w.version == "" {
		w.state = afterWrite(w.Written, app)
	}
	if w.version != app.ResourceVersion {
		w.version = app.ResourceVersion
		w.touchAt = now.Add(TouchPause / 2)
	}
	windowClosed := func() bool {
		projects, _ := w.Scope.AppProjects(ctx, w.Client)
		return projects.ClosedWindow(app, now) != nil
	}
	action, next := Next(w.state, Facts{App: app, Now: now, TouchAt: w.touchAt, Settled: true, WindowClosed: windowClosed, OwnsSpec: true, NewValues: w.NewValues})
	// Only the server can delete a cached render, so any other refresh passes by the cache.
	_, err = Patch(ctx, w.Client, app, action, argocd.RefreshRequest{Hard: true, Mark: next.Need == NewSync})
	if err == nil {
		w.state = next
	} else if errors.Is(err, kube.ErrConflict) {
		err = nil
	}
	return next.Awaited() || next.Phase == Stopping, err
}

// afterWrite is the first state. Argo CD syncs once for each source and revision, so it starts no sync for any other change of the spec.
func afterWrite(written, app *argocd.Application) State {
	// before has the new spec, and the status from before it.
	before := *app
	before.Status = written.Status
	comparesOtherFields := !bytes.Equal(before.Status.Sync.ComparedTo.IgnoreDifferences, app.Spec.IgnoreDifferences)
	switch {
	case !before.LastSyncedSpec():
		return State{}
	case before.Status.Sync.ComparedTo.Destination != app.Spec.Destination:
		return State{Phase: Due, Need: NewSync, Cause: Change}
	// These need a sync only if the Application then differs.
	case before.SyncSettingsChanged(), comparesOtherFields && before.Status.Sync.Status == argocd.StatusSynced:
		return State{Phase: Refreshing, Need: NewRender, Cause: Change, Repeated: true, Before: &before}
	default:
		return State{}
	}
}

// Patch takes an action that is a patch of the Application, and returns its next version. For any other action it returns nil.
func Patch(ctx context.Context, client *kube.Client, app *argocd.Application, action Action, refresh argocd.RefreshRequest) (*argocd.Application, error) {
	switch action {
	case Refresh:
		return app.Refresh(ctx, client, refresh)
	case StopSync:
		return app.StopSync(ctx, client)
	case StartSync:
		return app.StartSync(ctx, client)
	case Touch:
		return app.Touch(ctx, client)
	default:
		return nil, nil
	}
}
