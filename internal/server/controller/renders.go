package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Argo CD keeps each render, and each error of one, under mfst|TRACKING|APPLICATION|REVISION|…
// (manifestCacheKey in reposerver/cache/cache.go, 3.0 to 3.5). That is no public interface, so checkAnswer tests it.
const (
	renderKeys       = "mfst|*|*|*|*"
	applicationField = 2
	revisionField    = 3
)

// sweepPause is the time until a sweep that failed is tried again.
const sweepPause = 5 * time.Second

var errNoRedis = errors.New("the server runs without --redis, which the sidecar's Applications need. Set sidecar.enabled in its chart")

func redisError(err error) error {
	return fmt.Errorf("the server cannot use Argo CD's Redis: %w. Check its --redis settings, its password and the NetworkPolicy of Redis", err)
}

// listRenders returns the keys of the cached renders, by the instance name of their Application.
func listRenders(ctx context.Context, client *redis.Client) (map[string][]string, error) {
	if client == nil {
		return nil, errNoRedis
	}
	renders := map[string][]string{}
	keys := client.Scan(ctx, 0, renderKeys, 5000).Iterator()
	for key := range keys.Vals(ctx) {
		name := strings.Split(key, "|")[applicationField]
		renders[name] = append(renders[name], key)
	}
	if err := keys.Err(); err != nil {
		return nil, redisError(err)
	}
	return renders, nil
}

// clearRenders deletes an Application's cached renders, but for those of the spared revisions.
func (p pass) clearRenders(ctx context.Context, app *application, spared []string) error {
	renders, err := p.renders()
	if err != nil {
		return err
	}
	if app.cleared == nil {
		app.cleared = sets.New[string]()
	}
	for _, key := range renders[app.InstanceName(p.Scope.Namespace)] {
		if slices.Contains(spared, strings.Split(key, "|")[revisionField]) {
			continue
		}
		deleted, err := p.Redis.Del(ctx, key).Result()
		if err != nil {
			return redisError(err)
		}
		if deleted > 0 {
			app.cleared.Insert(key)
		}
	}
	app.spared = spared
	return nil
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
	for app := range p.active {
		if app.gone {
			delete(p.apps, app.InstanceName(p.Scope.Namespace))
			p.index(app, observed{})
			p.active.Delete(app)
		}
	}
}

func (p pass) clearOrphans(ctx context.Context) error {
	renders, err := p.renders()
	if err != nil {
		return err
	}
	for name, keys := range renders {
		namespace, _, elsewhere := strings.Cut(name, "_")
		if app := p.apps[name]; app != nil && !app.gone || elsewhere && !p.Scope.Covers(namespace) {
			continue
		}
		if err := p.Redis.Del(ctx, keys...).Err(); err != nil {
			return redisError(err)
		}
	}
	return nil
}
