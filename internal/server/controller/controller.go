// Package controller brings each change of a published object to the Applications that read it. It runs in the elected
// replica of the server. It compares what should be with what is, again and again, and it edits no spec.
//
// On the Git route a change is a new commit, which a refresh finds. The sidecar's renders are cached under a key that no
// change alters, so the controller deletes them from Argo CD's Redis and marks the last sync as outdated.
package controller

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

const (
	// MaxSettle is the longest that a steady stream of writes delays a delivery.
	MaxSettle = 30 * time.Second
	// idlePause is the longest time without a pass.
	idlePause = 500 * time.Millisecond
	// passPause lets the events of a fleet share a pass. It grows with each active Application, since a pass looks at all of them.
	passPause, pausePerApplication = 50 * time.Millisecond, 5 * time.Millisecond
)

// Monitor is told how the controller fares.
type Monitor interface {
	// Watching gets the outcome of each attempt to list or watch a collection.
	Watching(t kube.Target, err error)
	// Recording gets the outcome of each attempt to read or write the record, and how many Applications wait.
	Recording(waiting int, err error)
	// Refreshed gets the result of each delivery to an Application.
	Refreshed(result string)
}

// Config is what a controller works with.
type Config struct {
	Cluster *kube.Client
	Server  protocol.Server
	Scope   argocd.Scope
	// Redis is nil without --redis.
	Redis          redis.UniversalClient
	RedisKeyPrefix string
	Log            *slog.Logger
	Monitor        Monitor
	Event          history.EventFunc
}

// controller belongs to the goroutine of Run. The informers reach it through events.
type controller struct {
	Config
	events chan func()
	// started is set once all is listed, and what was missed has been made up for.
	started atomic.Bool

	objects map[kube.ID]object
	// apps holds each Application by its instance name. readers indexes them, and active are those that the next pass looks at.
	apps    map[string]*application
	readers map[kube.ID]sets.Set[*application]
	active  sets.Set[*application]
	// sets holds the ApplicationSets that read an object, by key.
	sets map[string]*applicationSet

	// Changes are delivered from quietAt on, and at the latest from settleLimit. Both are zero while none waits.
	quietAt, settleLimit time.Time
	// sweepAt is when the renders of Applications that do not exist are next deleted, or zero.
	sweepAt time.Time

	cache *cache
	// cacheSoundAt is when Redis was last seen not to have gone back in time. distrustsCache is set from such a fall until the next sweep.
	cacheSoundAt   atomic.Pointer[time.Time]
	distrustsCache bool

	// saved is the small part of the record in the cluster, at savedVersion, or nil if the record must be written again.
	saved        *protocol.Record
	savedVersion string
	savedAt      time.Time
	// unsavedFingerprints is set while the record lacks an Application's restFingerprint.
	unsavedFingerprints bool
}

// Run delivers until ctx ends.
func Run(ctx context.Context, config Config) {
	c := &controller{
		Config: config, events: make(chan func(), 1024),
		objects: map[kube.ID]object{}, apps: map[string]*application{}, sets: map[string]*applicationSet{},
		readers: map[kube.ID]sets.Set[*application]{}, active: sets.New[*application](),
	}
	c.cache = &cache{client: config.Redis, prefix: config.RedisKeyPrefix}
	c.cacheSoundAt.Store(new(time.Now()))
	go c.watch(ctx)
	next := time.Now().Add(idlePause)
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-c.events:
			event()
			next = earlier(next, time.Now().Add(passPause+time.Duration(len(c.active))*pausePerApplication))
		case <-time.After(time.Until(next)):
		}
		if time.Now().Before(next) {
			continue
		}
		for range len(c.events) {
			(<-c.events)()
		}
		if c.started.Load() {
			c.reconcileAll(ctx)
			c.saveRecord(ctx)
		}
		next = earlier(time.Now().Add(idlePause), c.quietAt)
	}
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if b.IsZero() || a.Before(b) {
		return a
	}
	return b
}

// watch reads the record and starts the informers. Until all have listed, nothing is delivered and nothing is recorded.
func (c *controller) watch(ctx context.Context) {
	var record *protocol.Record
	_ = wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (done bool, err error) {
		record, err = protocol.ReadRecord(ctx, c.Cluster, c.Scope.ValuesNamespace)
		c.Monitor.Recording(0, err)
		return err == nil, nil
	})
	for _, kind := range []kube.Kind{kube.ConfigMap, kube.Secret} {
		if c.Server.Watches(kube.ID{Kind: kind, Namespace: c.Scope.ValuesNamespace}) {
			summarize := func(raw json.RawMessage, listed bool) object { return summarizeObject(kind, raw, listed) }
			inform(ctx, c, kind.In(c.Scope.ValuesNamespace), summarize, c.putObject, func(o object) { c.putObject(object{id: o.id}) })
		}
	}
	for _, target := range c.Scope.Targets() {
		inform(ctx, c, target, c.summarizeApplication, c.putApplication, c.removeApplication)
		if c.Server.URL != "" {
			target.Resource = argocd.ApplicationSets
			inform(ctx, c, target, c.summarizeSet, c.putSet, c.removeSet)
		}
	}
	c.cache.epoch.Store(record.RedisEpoch)
	c.send(ctx, func() { c.start(record) })
	if c.Redis != nil {
		c.watchEpoch(ctx)
	}
}

// inform returns once the collection has been listed. Without the ApplicationSets the rest still goes on, and a verdict on one of them says so.
func inform[T any](ctx context.Context, c *controller, t kube.Target, summarize func(json.RawMessage, bool) T, put, remove func(T)) {
	listing, listed := context.WithCancel(ctx)
	informer := kube.Informer[T]{
		Target: t, Summarize: summarize,
		Put:    func(item T) { c.send(ctx, func() { put(item) }) },
		Remove: func(item T) { c.send(ctx, func() { remove(item) }) },
	}
	informer.Report = func(err error) {
		if t.Resource == argocd.ApplicationSets && (errors.Is(err, kube.ErrNoResource) || errors.Is(err, kube.ErrForbidden)) {
			c.Log.Warn("cannot watch the ApplicationSets, so none is refreshed", "error", err)
			listed()
			err = nil
		}
		c.Monitor.Watching(t, err)
	}
	go func() {
		defer listed()
		informer.Start(ctx, c.Cluster)
	}()
	<-listing.Done()
}

func (c *controller) send(ctx context.Context, event func()) {
	if ctx.Err() != nil {
		return
	}
	select {
	case <-ctx.Done():
	case c.events <- event:
	}
}
