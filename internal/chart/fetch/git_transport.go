package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch/git"
)

// gitRemote is a Git repository under the time-outs, retries and size limit of a chart's download.
type gitRemote struct {
	git.Remote
	client *Client
	url    *url.URL
	// site words the errors, by whether there is a login.
	site site
	// received counts the bytes of the current attempt.
	received atomic.Int64
}

func (r *gitRemote) try(ctx context.Context, attempt func(context.Context) error) error {
	return r.client.retry(ctx, r.url, func(ctx context.Context) error {
		r.received.Store(0)
		err := attempt(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case r.received.Load() > r.client.gitLimits.download.bytes:
			return r.client.gitLimits.download
		default:
			return r.site.explain(err)
		}
	})
}

// read reads from a server, and fails once the attempt has passed the limit.
func (r *gitRemote) read(from io.Reader, buffer []byte) (int, error) {
	n, err := from.Read(buffer)
	if r.received.Add(int64(n)) > r.client.gitLimits.download.bytes {
		return 0, r.client.gitLimits.download
	}
	return n, err
}

func (r *gitRemote) overHTTP(e endpoint) error {
	auth, err := e.auth.withPEM()
	if err != nil {
		return err
	}
	transport, err := r.client.newLoginTransport(e.url, auth, false)
	if err != nil {
		return err
	}
	r.site.hasLogin = auth.Username != "" || auth.Password != ""
	transport.basic = r.site.hasLogin
	r.Remote = git.OverHTTP(e.url, &http.Client{Transport: gitTransport{r, transport}})
	return nil
}

// gitTransport reports a refusal itself, because go-git would quote the body.
type gitTransport struct {
	remote *gitRemote
	next   http.RoundTripper
}

func (t gitTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		refusal := t.remote.site.refusal(response.StatusCode)
		refusal.retryAfter = retryAfter(response.Header)
		return nil, errors.Join(refusal, response.Body.Close())
	}
	response.Body = gitBody{response.Body, t.remote}
	return response, nil
}

type gitBody struct {
	io.ReadCloser
	remote *gitRemote
}

func (b gitBody) Read(buffer []byte) (int, error) { return b.remote.read(b.ReadCloser, buffer) }

func (r *gitRemote) overSSH(e endpoint, path string) (err error) {
	r.Remote, err = git.OverSSH(git.SSH{
		Address:    net.JoinHostPort(e.url.Hostname(), cmp.Or(e.url.Port(), "22")),
		User:       e.auth.Username,
		Path:       path,
		PrivateKey: e.auth.SSHPrivateKey,
		KnownHosts: e.auth.SSHKnownHosts,
		Insecure:   e.auth.InsecureSkipVerify,
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: r.client.timing.connect}).DialContext(ctx, "tcp", address)
			return gitConn{conn, r}, err
		},
	})
	return err
}

// gitConn ends an SSH connection on which the server is silent for too long.
type gitConn struct {
	net.Conn
	remote *gitRemote
}

func (c gitConn) Read(buffer []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.remote.client.timing.silence)); err != nil {
		return 0, err
	}
	return c.remote.read(c.Conn, buffer)
}
