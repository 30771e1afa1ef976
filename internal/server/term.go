package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// renewDeadline is how long a replica acts after its last renewal of the Lease. The others wait half as long again.
const renewDeadline = 10 * time.Second

var errTermOver = errors.New("the Lease was not renewed in time")

// term is one replica's hold on the Lease. It is the election's lock, so that it knows of each renewal.
type term struct {
	resourcelock.Interface
	end context.CancelFunc
	// renewedAt is when the last write that succeeded was sent, or nil before the first.
	renewedAt atomic.Pointer[time.Time]
}

// expired also ends the term for good, since another replica may have delivered meanwhile.
func (t *term) expired() bool {
	renewedAt := t.renewedAt.Load()
	expired := renewedAt != nil && time.Since(*renewedAt) > renewDeadline
	if expired {
		t.end()
	}
	return expired
}

func (t *term) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(func() error { return t.Interface.Create(ctx, record) })
}

func (t *term) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(func() error { return t.Interface.Update(ctx, record) })
}

func (t *term) renew(write func() error) error {
	sentAt := time.Now()
	if t.expired() {
		return errTermOver
	}
	err := write()
	if err == nil && !t.expired() {
		t.renewedAt.Store(&sentAt)
	}
	return err
}

// termContext looks at the clock whenever it is asked, as each request does before it is sent.
// A process that wakes from a pause would otherwise act before the election's own timer has fired.
type termContext struct {
	context.Context
	term *term
}

func (c termContext) Done() <-chan struct{} {
	c.term.expired()
	return c.Context.Done()
}

func (c termContext) Err() error {
	c.term.expired()
	return c.Context.Err()
}
