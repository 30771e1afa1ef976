package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

var errStalled = errors.New("the server sent nothing")

// watch sends a request and ends it if the server is ever silent for too long,
// before the headers or within the body.
func watch(transport http.RoundTripper, request *http.Request, silence time.Duration) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(silence, func() { cancel(fmt.Errorf("%w for %s", errStalled, silence)) })
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		timer.Stop()
		cancel(nil)
		return nil, err
	}
	timer.Reset(silence)
	response.Body = &watchedBody{response.Body, timer, silence, cancel}
	return response, nil
}

type watchedBody struct {
	body    io.ReadCloser
	timer   *time.Timer
	silence time.Duration
	cancel  context.CancelCauseFunc
}

func (w *watchedBody) Read(buffer []byte) (int, error) {
	n, err := w.body.Read(buffer)
	w.timer.Reset(w.silence)
	return n, err
}

func (w *watchedBody) Close() error {
	w.timer.Stop()
	defer w.cancel(nil)
	return w.body.Close()
}
