package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
)

const (
	// sweepPause is the time until a sweep that failed is tried again.
	sweepPause = 2 * time.Second
	epochPause = 250 * time.Millisecond
)

func revisionsInUse(app *application) []string {
	revisions := append([]string{""}, app.Status.Sync.All()...)
	if running := app.Status.OperationState; app.Operation != nil && running != nil && running.SyncResult != nil {
		revisions = append(revisions, running.SyncResult.All()...)
	}
	return revisions
}

// clearRenders deletes an Application's cached renders, but for those of some revisions.
func (p pass) clearRenders(ctx context.Context, app *application, keptRevisions []string) error {
	renders, err := p.renders()
	if err != nil {
		return err
	}
	kept := func(key string) bool { return slices.Contains(keptRevisions, p.cache.field(key, revisionField)) }
	deleted, err := p.cache.delete(ctx, slices.DeleteFunc(slices.Clone(renders[app.InstanceName(p.Scope.Namespace)]), kept))
	app.clearedKeys = app.clearedKeys.Union(sets.New(deleted...))
	if err == nil {
		app.keptRevisions = keptRevisions
	}
	return err
}

// proveRenders relies on Argo CD rendering only what its cache lacks. So an entry that replaces a deleted one began after the deletion.
func (p pass) proveRenders(app *application) (delivery.Renders, error) {
	renders, err := p.renders()
	switch keys := renders[app.InstanceName(p.Scope.Namespace)]; {
	case len(keys) == 0:
		return delivery.RendersMissing, err
	case app.clearedKeys.HasAll(keys...):
		return delivery.RendersFresh, err
	default:
		return delivery.RendersUnproven, err
	}
}

// watchEpoch has a goroutine of its own, so that a Redis which does not answer holds up no delivery on the Git route.
func (c *controller) watchEpoch(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		began := time.Now()
		if err := c.cache.checkEpoch(ctx); err == nil && !c.cache.wentBack.Swap(false) {
			c.cacheSoundAt.Store(&began)
		} else if err == nil {
			soundAt := *c.cacheSoundAt.Load()
			c.send(ctx, func() { c.distrustCache(soundAt) })
		}
	}, epochPause)
}

// distrustCache has each of the sidecar's Applications render again, after Redis has gone back in time or been emptied.
// Only one that has synced since soundAt can have deployed an old render, and so may need another sync.
func (c *controller) distrustCache(soundAt time.Time) {
	c.Log.Warn("Argo CD's Redis was emptied or has gone back in time, so its renders are deleted again")
	for _, app := range c.apps {
		app.hasStaleRenders = app.readOthers
		switch {
		case app.usesSidecar() && app.syncSeenAt.After(soundAt):
			c.deliverSoon(app, delivery.NewRender, delivery.Change)
		case app.usesSidecar():
			c.deliverSoon(app, delivery.NewRender, delivery.Recheck)
		}
		c.active.Insert(app)
	}
	c.sweepAt = time.Now()
	c.distrustsCache = true
}

// sweep deletes the renders of Applications that do not exist, since one that is made again under that name would deploy them.
func (p pass) sweep(ctx context.Context) {
	if p.sweepAt.IsZero() || time.Now().Before(p.sweepAt) {
		return
	}
	if err := p.clearOrphans(ctx); err != nil && !errors.Is(err, errNoRedis) {
		p.Log.Error("cannot delete the renders of deleted Applications, and will try again", "error", err)
		p.sweepAt = time.Now().Add(sweepPause)
		return
	}
	p.sweepAt = time.Time{}
	p.distrustsCache = false
	for app := range p.active {
		if app.gone {
			delete(p.apps, app.InstanceName(p.Scope.Namespace))
			p.index(app, nil)
			p.active.Delete(app)
		}
	}
}

func (p pass) clearOrphans(ctx context.Context) error {
	renders, err := p.renders()
	var orphans []string
	// A Redis that went back may also name an earlier commit as the head of one of our repositories.
	if err == nil && p.distrustsCache && p.Server.URL != "" {
		orphans, err = p.cache.scan(ctx, "git-refs|"+globSyntax.ReplaceAllString(p.Server.URL, `\$0`)+"/*")
	}
	if err != nil {
		return err
	}
	for name, keys := range renders {
		namespace, _, elsewhere := strings.Cut(name, "_")
		exists := p.apps[name] != nil && !p.apps[name].gone
		if !exists && (!elsewhere || p.Scope.Covers(namespace)) {
			orphans = append(orphans, keys...)
		}
	}
	_, err = p.cache.delete(ctx, orphans)
	return err
}
