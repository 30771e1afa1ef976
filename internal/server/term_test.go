package server

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestATermEndsByTheReplicasOwnClock(t *testing.T) {
	for age, over := range map[time.Duration]bool{0: false, renewDeadline + time.Second: true} {
		ctx, end := context.WithCancel(t.Context())
		held := &term{end: end}
		held.renewedAt.Store(new(time.Now().Add(-age)))
		request, cancel := context.WithTimeout(termContext{ctx, held}, time.Hour)
		if (request.Err() != nil) != over {
			t.Errorf("%s after the renewal, a request's context has the error %v", age, request.Err())
		}
		if err := held.renew(func() error { return nil }); errors.Is(err, errTermOver) != over {
			t.Errorf("%s after the renewal, the next gives %v", age, err)
		}
		cancel()
	}
}
