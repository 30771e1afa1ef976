package chart

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

const (
	// maxWorkers bounds memory on machines with many cores.
	maxWorkers = 4
	// patience is how long a job may keep others waiting for its turn.
	patience = 2 * time.Second
	// maxOverdue jobs may run on without a turn. On a busy machine every job is
	// slow, and without this bound each would get a worker of its own.
	maxOverdue = 4
)

var errClosed = errors.New("the renderer is closed")

// pool runs about one job a core, on workers that it keeps between jobs.
type pool struct {
	turns, overdue chan struct{}

	mu     sync.Mutex
	idle   []*process
	alive  map[*process]struct{}
	closed bool
}

func newPool() *pool {
	return &pool{
		turns:   make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers)),
		overdue: make(chan struct{}, maxOverdue),
		alive:   map[*process]struct{}{},
	}
}

func (p *pool) run(ctx context.Context, j *job, h *host) (*outcome, error) {
	select {
	case p.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	yield := sync.OnceFunc(func() { <-p.turns })
	defer yield()
	done := make(chan struct{})
	defer close(done)
	defer time.AfterFunc(patience, func() {
		select {
		case p.overdue <- struct{}{}:
			yield()
			<-done
			<-p.overdue
		case <-done:
		}
	}).Stop()

	if err := ctx.Err(); err != nil {
		return nil, err
	}
	worker, err := p.take()
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, j.Limits.Timeout)
	defer cancel()
	spare := context.AfterFunc(limited, worker.kill)
	out, err := worker.exchange(limited, j, h)
	closed := p.release(worker, spare() && err == nil && !out.Bloated)
	switch {
	case err == nil && limited.Err() == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("the render passed the time limit of %s; look for a template that loops, or raise the time-out", j.Limits.Timeout)
	case closed:
		return nil, errClosed
	default:
		return nil, worker.postMortem(j.Limits, err)
	}
}

func (p *pool) take() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		worker := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if worker.running() {
			return worker, nil
		}
		worker.stop()
		delete(p.alive, worker)
	}
	return p.start()
}

// start needs p.mu.
func (p *pool) start() (*process, error) {
	if p.closed {
		return nil, errClosed
	}
	worker, err := startProcess()
	if err != nil {
		return nil, fmt.Errorf("cannot start a worker process: %w", err)
	}
	p.alive[worker] = struct{}{}
	return worker, nil
}

// release keeps or ends a worker, and reports whether the pool is closed.
func (p *pool) release(worker *process, reusable bool) bool {
	p.mu.Lock()
	closed := p.closed
	keep := reusable && !closed && len(p.idle) < cap(p.turns)
	if keep {
		p.idle = append(p.idle, worker)
	} else {
		delete(p.alive, worker)
	}
	p.mu.Unlock()
	if !keep {
		worker.stop()
	}
	return closed
}

func (p *pool) warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.alive) > 0 {
		return
	}
	// The first render meets the same error and reports it.
	if worker, err := p.start(); err == nil {
		p.idle = append(p.idle, worker)
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for worker := range p.alive {
		worker.stop()
	}
	clear(p.alive)
	p.idle, p.closed = nil, true
}
