package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

const (
	// concurrency bounds the requests of one pass.
	concurrency = 10
	// The pauses between attempts double up to these limits: after a failure of ours, and while an Application shows an error.
	maxFailurePause = 30 * time.Second
	maxErrorPause   = 5 * time.Minute
	// A patch within closeBehind of another may be overlooked. If nothing has happened after touchPause, the Application is touched.
	closeBehind = 2 * time.Second
	touchPause  = 10 * time.Second
)

// action is the one thing that an Application needs next.
type action int

const (
	// rest takes the Application off the list until it or one of its objects changes.
	rest action = iota
	waitLonger
	clearUnusedRenders
	clearFormerRenders
	stopSync
	requestRefresh
	checkAnswer
	tryAgainLater
	syncForHooks
	touch
)

// pass is one look at all the active Applications.
type pass struct {
	*controller
	now time.Time
	// renders lists Argo CD's cache once for all, when first needed.
	renders func() (map[string][]string, error)
}

func (c *controller) reconcileAll(ctx context.Context) {
	p := pass{c, time.Now(), sync.OnceValues(func() (map[string][]string, error) { return listRenders(ctx, c.Redis) })}
	if !c.quietAt.IsZero() && !p.now.Before(c.quietAt) {
		c.quietAt = time.Time{}
		c.settleLimit = time.Time{}
		for app := range c.active {
			app.settling = false
		}
	}
	p.sweep(ctx)
	turns := p.reconcileRollouts(ctx)
	var group errgroup.Group
	group.SetLimit(concurrency)
	for app := range c.active {
		switch next := p.nextAction(app, turns[app]); next {
		case waitLonger:
		case rest:
			app.attempts = 0
			app.failure = ""
			c.active.Delete(app)
		default:
			group.Go(func() error {
				c.noteFailure(ctx, app, p.reconcile(ctx, app, next))
				return nil
			})
		}
	}
	_ = group.Wait()
}

// nextAction changes nothing.
func (p pass) nextAction(app *application, t turn) action {
	switch {
	case app.gone || p.now.Before(app.notBefore):
		return waitLonger
	case !app.touchAt.IsZero() && p.now.After(app.touchAt):
		return touch
	case app.need == nothing && !app.touchAt.IsZero():
		return waitLonger
	case app.need == nothing:
		return p.nextActionWithoutChange(app, t)
	case app.requested != nil && app.Idle():
		return checkAnswer
	case app.requested != nil:
		return waitLonger
	}
	mayBegin := !app.settling && t != afterEarlierSteps
	// A new render would change the manifests under a running sync. A commit does not, and an error lets nothing sync.
	disturbsSync := app.Operation != nil && app.need >= newRender && (app.awaited || app.RenderError() == nil)
	switch {
	case mayBegin && app.Idle() && !disturbsSync && t != afterItsSync:
		return requestRefresh
	case mayBegin && app.Retrying() && app.need == newSync:
		return stopSync
	// While it waits, a chart's rollback must not find an old render.
	case app.awaited && app.need >= newRender && app.usesSidecar() && !slices.Equal(app.spared, revisionsInUse(app)):
		return clearUnusedRenders
	default:
		return waitLonger
	}
}

func (c *controller) nextActionWithoutChange(app *application, t turn) action {
	failure := app.RenderError()
	// Whatever the sidecar could not read may have been mended. On the Git route, Helm refuses the same commit again.
	mayPass := failure != nil && !app.Rejected() && (app.usesSidecar() || len(app.references) > 0 && !failure.Lasting)
	switch {
	case !app.Idle():
		return rest
	// Once the new sources have been compared, no render of the earlier ones is under way.
	case app.former && app.Operation == nil && (app.ComparedToSpec() || app.Rejected()):
		return clearFormerRenders
	case mayPass || c.lacksCommit(app) || app.MarkedWhileManual():
		return tryAgainLater
	case app.RetryingOldCommit(app.references):
		return stopSync
	case t == hooksDue || app.Automated() && app.OnlyHooksCanDiffer() && app.LastSyncOutdated(app.references):
		return syncForHooks
	case t == inRollout:
		return waitLonger
	default:
		return rest
	}
}

func revisionsInUse(app *application) []string {
	revisions := append([]string{""}, app.Status.Sync.All()...)
	if running := app.Status.OperationState; app.Operation != nil && running != nil && running.SyncResult != nil {
		revisions = append(revisions, running.SyncResult.All()...)
	}
	return revisions
}

// reconcile takes one action. It touches no other Application, so those of a pass run side by side.
func (p pass) reconcile(ctx context.Context, app *application, next action) error {
	switch next {
	case clearUnusedRenders:
		return p.clearRenders(ctx, app, revisionsInUse(app))
	case clearFormerRenders:
		err := p.clearRenders(ctx, app, nil)
		app.former = err != nil
		return err
	case stopSync:
		return app.patched(app.StopSync(ctx, p.Cluster))
	case requestRefresh:
		return p.requestRefresh(ctx, app)
	case checkAnswer:
		return p.checkAnswer(app)
	case syncForHooks:
		return p.syncForHooks(ctx, app)
	case touch:
		app.touchAt = time.Time{}
		return app.Touch(ctx, p.Cluster)
	default:
		app.need = newCommit
		if app.MarkedWhileManual() {
			app.need = newSync
		} else if app.RenderError() != nil {
			app.need = newRender
		}
		app.answered = true
		app.pause(2*time.Second, maxErrorPause)
		return nil
	}
}

// patched takes the answer to a patch, so that the next pass does not act on the version before it.
func (a *application) patched(latest *argocd.Application, err error) error {
	if err == nil {
		dropUnread(latest)
		a.Application = latest
	}
	if err == nil && a.Reconciled() && time.Since(a.seenAt) < closeBehind {
		a.touchAt = time.Now().Add(touchPause)
	}
	return err
}

func (p pass) requestRefresh(ctx context.Context, app *application) error {
	kind := argocd.RefreshNormal
	if app.need >= newRender && app.usesSidecar() {
		if err := p.clearRenders(ctx, app, nil); err != nil {
			return err
		}
	} else if app.need >= newRender {
		kind = argocd.RefreshHard
	}
	// The patch names the version from before the deletion, so it fails if a sync has begun meanwhile.
	before := app.Application
	if err := app.patched(app.Refresh(ctx, p.Cluster, kind, app.need == newSync)); err != nil {
		return err
	}
	app.requested = before
	return nil
}

//nolint:staticcheck // Each begins with a name.
var (
	errOtherCommit = errors.New("Argo CD still reports another commit. Check that the server's address leads to this server")
	errNoEntry     = errors.New("Argo CD's Redis has no entry for the render that the sidecar has just made, so an older one may be in use. " +
		"Check that --redis and --redisdb are those of the repo-server. If so, this Argo CD has keys of a form that helmbridge does not know")
)

// checkAnswer ends the delivery if the refresh that Argo CD has answered is proven to be of the current content.
func (p pass) checkAnswer(app *application) error {
	before := app.requested
	app.requested = nil
	if app.need >= newRender && app.usesSidecar() {
		renders, err := p.renders()
		if err != nil {
			return err
		}
		keys := renders[app.InstanceName(p.Scope.Namespace)]
		if len(keys) == 0 && app.RenderError() == nil {
			return errNoEntry
		}
		// Argo CD renders only what its cache lacks. So an entry that replaces a deleted one began after
		// the deletion. Any other may have been under way, and only now is that sure to have ended.
		if !app.answered && !app.cleared.HasAll(keys...) {
			app.answered = true
			app.need = newRender
			if !before.ComparedToSpec() || !slices.Equal(before.Status.Sync.All(), app.Status.Sync.All()) {
				app.need = newSync
			}
			return nil
		}
	}
	if p.lacksCommit(app) {
		return errOtherCommit
	}
	app.answered = true
	// A render that was not expected to differ does, and no sync has taken it.
	if app.need == newRender && app.Status.Sync.Status == argocd.StatusOutOfSync && app.Operation == nil &&
		sameLastSync(before, app.Application) && !app.LastSyncOutdated(app.references) {
		app.need = newSync
		return nil
	}
	p.logResult(app)
	*app = application{observed: app.observed, former: app.former, attempts: app.attempts}
	return nil
}

func sameLastSync(a, b *argocd.Application) bool {
	return a.Status.OperationState != nil && b.Status.OperationState != nil && a.Status.OperationState.StartedAt.Equal(&b.Status.OperationState.StartedAt)
}

// syncForHooks gives the sync that helm upgrade would give. Begun in a closed window, it would stand in the way of a person's.
func (p pass) syncForHooks(ctx context.Context, app *application) error {
	projects, err := p.Scope.AppProjects(ctx, p.Cluster)
	if err != nil {
		return err
	}
	if projects.ClosedWindow(app.Application, time.Now()) != nil {
		app.pause(time.Second/2, maxFailurePause)
		return nil
	}
	return app.patched(app.StartSync(ctx, p.Cluster))
}

func (c *controller) logResult(app *application) {
	if app.RenderError() == nil {
		c.Monitor.Refreshed("refreshed")
		c.Log.Info("refreshed an Application", "application", app.Key())
		return
	}
	// Argo CD's message can quote a value, so it stays in the Application's status.
	c.Monitor.Refreshed("did_not_render")
	c.warnObject(app, "it does not render; its status says why")
	c.Log.Warn("an Application does not render; its status says why", "application", app.Key())
}

// noteFailure passes over a patch that came too late, since the watch brings the version that was first.
func (c *controller) noteFailure(ctx context.Context, app *application, err error) {
	if err == nil || ctx.Err() != nil || errors.Is(err, kube.ErrConflict) || errors.Is(err, kube.ErrNotFound) {
		return
	}
	if app.failure != err.Error() {
		c.warnObject(app, err.Error())
	}
	app.failure = err.Error()
	app.pause(time.Second/2, maxFailurePause)
	c.Monitor.Refreshed("failed")
	c.Log.Error("cannot deliver to an Application, and will try again", "application", app.Key(), "error", err)
}

// warnObject tells of a failed delivery in an Event on the object that changed last, among those that the Application reads.
func (c *controller) warnObject(app *application, reason string) {
	var latest object
	for _, r := range app.references {
		if o := c.objects[r.ID]; o.version != "" && kube.Newer(o.changedAt, latest.changedAt) {
			latest = o
		}
	}
	if uid, _, exists := strings.Cut(latest.version, "/"); exists && app.awaited {
		c.Event(latest.id, uid, corev1.EventTypeWarning, "DeliveryFailed", app.Key()+": "+reason)
	}
}
