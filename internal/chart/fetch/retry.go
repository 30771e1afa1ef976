package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"
)

// maxSilences is the attempt from which a server's silence, which takes long, is not tried again.
const maxSilences = 2

// timing is how long a Client waits, and how often it tries.
type timing struct {
	connect, silence time.Duration
	// download bounds one file with all its attempts, so that a server cannot send slowly for ever.
	download                 time.Duration
	attempts                 int
	firstPause, longestPause time.Duration
}

var defaultTiming = timing{
	connect:      15 * time.Second,
	silence:      time.Minute,
	download:     10 * time.Minute,
	attempts:     4,
	firstPause:   400 * time.Millisecond,
	longestPause: 30 * time.Second,
}

// retry repeats a whole attempt, including the reading of the body, which a retrying transport cannot do.
// A host that times out to the end is not asked again, whatever the path.
func (c *Client) retry(ctx context.Context, u *url.URL, attempt func(context.Context) error) error {
	t := c.timing
	ctx, cancel := context.WithTimeoutCause(ctx, t.download, fmt.Errorf("the download took more than %s", t.download))
	defer cancel()
	for n := 1; ; n++ {
		if earlier, silent := c.silentHosts.Load(origin(u)); silent {
			return fmt.Errorf("the host is not asked again in this run: %w", earlier.(error)) //nolint:forcetypeassert // It holds only errors.
		}
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil || !transient(err) {
			return err
		}
		if n == t.attempts || n >= maxSilences && (errors.Is(err, errStalled) || errors.Is(err, os.ErrDeadlineExceeded)) {
			if timedOut(err) {
				c.silentHosts.Store(origin(u), err)
			}
			return fmt.Errorf("%w (tried %d times)", err, n)
		}
		pause := t.firstPause << (n - 1)
		pause += rand.N(pause / 2) //nolint:gosec // jitter
		if status, ok := errors.AsType[*statusError](err); ok {
			pause = max(pause, status.retryAfter)
		}
		select {
		case <-time.After(min(pause, t.longestPause)):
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
	return timedOut(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func timedOut(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout() || errors.Is(err, errStalled)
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
