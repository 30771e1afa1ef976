package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	maxAttempts = 6
	maxTimeouts = 2
	firstPause  = 150 * time.Millisecond
	maxPause    = 10 * time.Second
)

// retrier repeats a request after 429, 5xx, a reset or a time-out; client-go
// does so only when asked by Retry-After. Every request of ours can be repeated.
type retrier struct {
	next    http.RoundTripper
	timeout time.Duration
}

type repeatedKey struct{}

// noteRepeats returns a context whose requests set the flag if an attempt may have got through unanswered.
func noteRepeats(ctx context.Context) (context.Context, *bool) {
	repeated := new(bool)
	return context.WithValue(ctx, repeatedKey{}, repeated), repeated
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	timeouts := 0
	for attempt := 1; ; attempt++ {
		resp, err := r.attempt(req)
		// client-go renews an expired token when it is rejected, but does not send the request again.
		if err == nil && resp.StatusCode == http.StatusUnauthorized {
			resp, err = r.attempt(req)
		}
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			timeouts++
			err = fmt.Errorf("no answer within %s: %w", r.timeout, err)
		}
		if attempt == maxAttempts || timeouts == maxTimeouts || !transient(resp, err) {
			return resp, err
		}
		pause := wait.Jitter(firstPause<<(attempt-1), 0.3)
		if resp != nil {
			seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
			pause = max(pause, min(time.Duration(seconds)*time.Second, maxPause))
		}
		if repeated, ok := ctx.Value(repeatedKey{}).(*bool); ok {
			*repeated = true
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func transient(resp *http.Response, err error) bool {
	if err == nil {
		return resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError
	}
	var op *net.OpError
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsTimeout(err) ||
		strings.Contains(err.Error(), "stream error") || // net/http does not export the HTTP/2 error
		errors.As(err, &op) && op.Op != "remote error" // a TLS alert is final
}

// attempt runs in a goroutine because an exec credential plugin ignores the context.
func (r *retrier) attempt(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), r.timeout)
	defer cancel()
	var (
		resp *http.Response
		done = make(chan error, 1)
	)
	go func() {
		var err error
		resp, err = r.exchange(req.Clone(ctx)) //nolint:bodyclose // the body is in memory
		done <- err
	}()
	select {
	case err := <-done:
		return resp, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// exchange reads the whole body, so that a response that breaks off is retried too.
func (r *retrier) exchange(req *http.Request) (*http.Response, error) {
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := r.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
