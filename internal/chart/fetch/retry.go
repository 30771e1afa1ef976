package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"
)

// patience is how long a Client waits, and how often it tries.
type patience struct {
	connect, silence time.Duration
	// download bounds one file with all its attempts, against a trickle.
	download                 time.Duration
	attempts                 int
	firstPause, longestPause time.Duration
}

var defaultPatience = patience{
	connect:      15 * time.Second,
	silence:      30 * time.Second,
	download:     10 * time.Minute,
	attempts:     4,
	firstPause:   400 * time.Millisecond,
	longestPause: 30 * time.Second,
}

// retry spans the reading of a body, which a retrying transport cannot.
func (p patience) retry(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, p.download, fmt.Errorf("the download took more than %s", p.download))
	defer cancel()
	for n := 1; ; n++ {
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil || !transient(err) {
			return err
		}
		if n == p.attempts {
			return fmt.Errorf("%w (tried %d times)", err, n)
		}
		pause := p.firstPause << (n - 1)
		pause += rand.N(pause / 2) //nolint:gosec // jitter
		if status, ok := errors.AsType[*statusError](err); ok {
			pause = max(pause, status.retryAfter)
		}
		select {
		case <-time.After(min(pause, p.longestPause)):
		case <-ctx.Done():
			return fmt.Errorf("%w, after: %w", context.Cause(ctx), err)
		}
	}
}

func transient(err error) bool {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code == http.StatusTooManyRequests || status.code == http.StatusRequestTimeout ||
			status.code >= 500 && status.code != http.StatusNotImplemented
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return true
	}
	return errors.Is(err, errStalled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
