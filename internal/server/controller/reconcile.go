package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// concurrency bounds the requests of one pass.
const concurrency = 10

//nolint:staticcheck // Each begins with a name.
var (
	errOtherCommit = errors.New("Argo CD still reports another commit. Check that the server's address leads to this server")
	errNoEntry     = errors.New("Argo CD's Redis has no entry for the render that the sidecar has just made, so an older one may be in use. " +
		"Check that --redis, --redisdb and --redis-key-prefix are those of the repo-server. If so, this Argo CD has keys of a form that helmbridge does not know")
)

// pass is one look at all the active Applications.
type pass struct {
	*controller
	now time.Time
	// renders and projects are each read once for all, when first needed.
	renders  func() (map[string][]string, error)
	projects func() (argocd.AppProjectList, error)
}

func (c *controller) reconcileAll(ctx context.Context) {
	p := pass{
		controller: c, now: time.Now(),
		renders:  sync.OnceValues(func() (map[string][]string, error) { return c.cache.list(ctx) }),
		projects: sync.OnceValues(func() (argocd.AppProjectList, error) { return c.Scope.AppProjects(ctx, c.Cluster) }),
	}
	if !p.now.Before(c.quietAt) {
		c.quietAt = time.Time{}
		c.settleLimit = time.Time{}
	}
	p.sweep(ctx)
	places := p.reconcileRollouts(ctx)
	var group errgroup.Group
	group.SetLimit(concurrency)
	for app := range c.active {
		if app.gone {
			continue
		}
		facts, err := p.facts(app, places[app])
		facts.WindowClosed = func() bool {
			projects, readErr := p.projects()
			err = cmp.Or(err, readErr)
			return projects.ClosedWindow(app.Application, p.now) != nil
		}
		action, next := delivery.Next(app.State, facts)
		if err != nil {
			c.noteFailure(ctx, app, err)
			continue
		}
		switch action {
		case delivery.Wait:
			app.State = next
		case delivery.Rest:
			app.State = next
			app.failure = ""
			c.noteRest(app, p.now)
			c.active.Delete(app)
		default:
			group.Go(func() error {
				c.noteFailure(ctx, app, p.act(ctx, app, facts, action, next))
				return nil
			})
		}
	}
	for _, set := range c.sets {
		if set.Phase != delivery.AtRest {
			group.Go(func() error {
				p.reconcileSet(ctx, set)
				return nil
			})
		}
	}
	_ = group.Wait()
}

func (p pass) facts(app *application, place rolloutPlace) (f delivery.Facts, err error) {
	f = delivery.Facts{
		App: app.Application, References: app.references, Now: p.now, TouchAt: app.touchAt, Settled: p.quietAt.IsZero(),
		Turn: place.turn, RolloutSyncs: place.syncs, RolloutCanSync: place.canSync,
		LacksCommit: p.lacksCommit(app), EqualCommits: p.equalCommits(app),
		HasStaleRenders: app.hasStaleRenders, HasUnusedRenders: app.usesSidecar() && !slices.Equal(app.keptRevisions, revisionsInUse(app)),
	}
	answered := app.Phase == delivery.Refreshing && app.Idle() && !p.now.Before(app.NotBefore)
	if answered && app.Need >= delivery.NewRender && app.usesSidecar() {
		f.Renders, err = p.proveRenders(app)
	}
	return f, err
}

// act takes one action. It touches no other Application, so those of a pass run side by side.
func (p pass) act(ctx context.Context, app *application, facts delivery.Facts, action delivery.Action, next delivery.State) (err error) {
	switch action {
	case delivery.ReportOtherCommit:
		app.State = next
		return errOtherCommit
	case delivery.ReportMissingRenders:
		app.State = next
		return errNoEntry
	case delivery.Finish:
		p.logResult(app)
		app.forgetDelivery()
	case delivery.ClearUnusedRenders:
		err = p.clearRenders(ctx, app, revisionsInUse(app))
	case delivery.ClearStaleRenders:
		err = p.clearRenders(ctx, app, nil)
		app.hasStaleRenders = err != nil
	case delivery.Refresh:
		if next.Need >= delivery.NewRender && app.usesSidecar() {
			err = p.clearRenders(ctx, app, nil)
		}
	}
	if err != nil {
		return err
	}
	// The patch names the version from before the deletion, so it fails if a sync has begun meanwhile.
	latest, err := delivery.Patch(ctx, p.Cluster, app.Application, action, next.Request(facts))
	if err != nil {
		return err
	}
	// The next pass must not act on the version before the patch.
	if latest != nil {
		dropUnread(latest)
		app.see(observed{Application: latest, references: app.references, seenAt: time.Now()})
	}
	app.State = next
	return nil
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
	app.State = app.Failed(time.Now())
	app.touchAt = time.Time{}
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
	if latest.uid() != "" && app.Awaited() {
		c.Event(latest.id, latest.uid(), corev1.EventTypeWarning, "DeliveryFailed", app.Key()+": "+reason)
	}
}
