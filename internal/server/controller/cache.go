package controller

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Argo CD keeps each render, and each error of one, under mfst|TRACKING|APPLICATION|REVISION|…
// (manifestCacheKey in reposerver/cache/cache.go, 3.0 to 3.5). That is no public interface, so proveRenders tests it.
const (
	renderKeys       = "mfst|*|*|*|*"
	applicationField = 2
	revisionField    = 3
)

const (
	epochKey = "helmbridge|epoch"
	// epochLife outlasts Argo CD's renders, and lets an uninstalled server leave nothing behind for good.
	epochLife = 25 * time.Hour
)

var errNoRedis = errors.New("the server runs without --redis, which the sidecar's Applications need. Set sidecar.enabled in its chart")

// cache is Argo CD's Redis. After a restore or a failover it can hold renders again that were deleted. So a number of
// our own, the epoch, grows there after each deletion, and a lower one shows that Redis has gone back in time.
type cache struct {
	// client is nil without --redis.
	client redis.UniversalClient
	prefix string
	// deleted is set from a deletion until the epoch has grown. wentBack is set until the controller has acted on it.
	deleted, wentBack atomic.Bool
	epoch             atomic.Int64
	// checking keeps a reading of the epoch apart from its next write.
	checking sync.Mutex
}

func redisError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the server cannot use Argo CD's Redis: %w. Check its --redis settings, its password and the NetworkPolicy of Redis", err)
}

func (c *cache) scan(ctx context.Context, pattern string) ([]string, error) {
	if c.client == nil {
		return nil, errNoRedis
	}
	keys := c.client.Scan(ctx, 0, globSyntax.ReplaceAllString(c.prefix, `\$0`)+pattern, 5000).Iterator()
	return slices.Collect(keys.Vals(ctx)), redisError(keys.Err())
}

var globSyntax = regexp.MustCompile(`[*?\[\]\\]`)

func (c *cache) field(key string, index int) string {
	return strings.Split(strings.TrimPrefix(key, c.prefix), "|")[index]
}

// list returns the keys of the cached renders, by the instance name of their Application.
func (c *cache) list(ctx context.Context) (map[string][]string, error) {
	keys, err := c.scan(ctx, renderKeys)
	renders := map[string][]string{}
	for _, key := range keys {
		name := c.field(key, applicationField)
		renders[name] = append(renders[name], key)
	}
	return renders, err
}

// delete returns the keys that existed. It deletes them one by one, as Redis in cluster mode demands.
func (c *cache) delete(ctx context.Context, keys []string) (deleted []string, err error) {
	for _, key := range keys {
		count, err := c.client.Del(ctx, key).Result()
		if err != nil {
			return deleted, redisError(err)
		}
		if count > 0 {
			deleted = append(deleted, key)
			c.deleted.Store(true)
		}
	}
	return deleted, nil
}

// checkEpoch notes whether Redis has gone back in time, and lets the epoch grow if that is due.
func (c *cache) checkEpoch(ctx context.Context) error {
	c.checking.Lock()
	defer c.checking.Unlock()
	known := c.epoch.Load()
	found, err := c.client.Get(ctx, c.prefix+epochKey).Int64()
	if err != nil && !errors.Is(err, redis.Nil) {
		return redisError(err)
	}
	if found < known {
		c.wentBack.Store(true)
	}
	expiresSoon := time.Since(time.UnixMilli(known)) > time.Hour
	if !c.deleted.Swap(false) && found >= known && !expiresSoon {
		return nil
	}
	next := max(time.Now().UnixMilli(), found+1, known+1)
	// Redis may have gone back since the reading, so the write returns what it replaces.
	replaced, err := c.client.SetArgs(ctx, c.prefix+epochKey, next, redis.SetArgs{TTL: epochLife, Get: true}).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		c.deleted.Store(true)
		return redisError(err)
	}
	if number, _ := strconv.ParseInt(replaced, 10, 64); number < known {
		c.wentBack.Store(true)
	}
	c.epoch.Store(next)
	return nil
}
