package fetch

import (
	"context"
	"sync"
)

// shared does a piece of work once for all who ask, and remembers a success.
// Unlike singleflight, the work lasts until its last caller has given up.
type shared[K comparable, V any] struct {
	// keep, if set, decides whether to remember a result.
	keep func(V) bool

	mu    sync.Mutex
	calls map[K]*call[V]
}

type call[V any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiting int
	value   V
	err     error
}

func (s *shared[K, V]) do(ctx context.Context, key K, work func(context.Context) (V, error)) (V, error) {
	var none V
	if err := ctx.Err(); err != nil {
		return none, err
	}
	c := s.join(ctx, key, work)
	select {
	case <-c.done:
		return c.value, c.err
	case <-ctx.Done():
	}
	s.mu.Lock()
	c.waiting--
	last := c.waiting == 0
	if last {
		s.forget(key, c)
	}
	s.mu.Unlock()
	if last {
		// Waiting means that no plugin outlives a cancelled run.
		c.cancel()
		<-c.done
	}
	return none, ctx.Err()
}

func (s *shared[K, V]) join(ctx context.Context, key K, work func(context.Context) (V, error)) *call[V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, ok := s.calls[key]; ok {
		c.waiting++
		return c
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &call[V]{done: make(chan struct{}), cancel: cancel, waiting: 1}
	if s.calls == nil {
		s.calls = map[K]*call[V]{}
	}
	s.calls[key] = c
	go func() {
		defer close(c.done)
		defer cancel()
		c.value, c.err = work(ctx)
		if c.err != nil || s.keep != nil && !s.keep(c.value) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.forget(key, c)
		}
	}()
	return c
}

func (s *shared[K, V]) forget(key K, c *call[V]) {
	if s.calls[key] == c {
		delete(s.calls, key)
	}
}
