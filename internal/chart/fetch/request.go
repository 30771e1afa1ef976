package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// statusError is a server's refusal. Its body is left out, as it may echo the request.
type statusError struct {
	code       int
	retryAfter time.Duration
	hint       string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%d %s%s", e.code, http.StatusText(e.code), e.hint)
}

func (e *statusError) Is(target error) bool {
	return target == ErrUnauthorized && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden)
}

func isNotFound(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == http.StatusNotFound
}

type reply struct {
	data      []byte
	header    http.Header
	unchanged bool
}

// request gets a URL, with retries.
func (c *Client) request(ctx context.Context, s *site, u *url.URL, header http.Header, most limit) (reply, error) {
	return c.send(ctx, s, http.MethodGet, u, header, most)
}

func (c *Client) send(ctx context.Context, s *site, method string, u *url.URL, header http.Header, most limit) (reply, error) {
	var got reply
	err := c.retry(ctx, u, func(ctx context.Context) (err error) {
		got, err = s.attempt(ctx, method, u, header, most)
		return err
	})
	if err != nil {
		return reply{}, fmt.Errorf("%s: %w", show(u), err)
	}
	return got, nil
}

func (s *site) attempt(ctx context.Context, method string, u *url.URL, header http.Header, most limit) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return reply{}, scrubbed{cause: err}
	}
	maps.Copy(request.Header, header)
	if most != maxIndex {
		// Some servers label a .tgz as gzip-encoded, and Go would then unzip it.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, s.explain(err)
	}
	defer func() { _ = response.Body.Close() }()
	conditional := header.Get("If-None-Match") != "" || header.Get("If-Modified-Since") != ""
	if conditional && response.StatusCode == http.StatusNotModified {
		return reply{unchanged: true}, nil
	}
	if response.StatusCode != http.StatusOK {
		refusal := s.refusal(response.StatusCode)
		refusal.retryAfter = retryAfter(response.Header)
		if last := response.Request.URL; origin(last) != origin(u) {
			refusal.hint = " from " + show(last) + ", where it redirects"
			if errors.Is(refusal, ErrUnauthorized) && s.hasLogin {
				refusal.hint += ". Another host gets the credentials only with pass_credentials"
			}
		}
		return reply{}, refusal
	}
	data, err := most.read(response.Body, response.ContentLength)
	return reply{data: data, header: response.Header}, err
}

func (s *site) refusal(code int) *statusError {
	refusal := &statusError{code: code}
	switch {
	case !errors.Is(refusal, ErrUnauthorized):
	case s.halfLogin:
		refusal.hint = ". Only one of the username and the password is set, and Helm would send neither. Give both or none"
	case s.hasLogin:
		refusal.hint = ". Check the address, the username and the password"
	default:
		refusal.hint = ". Check the address, and give credentials for it; the logins in Helm's home folder are not read"
	}
	return refusal
}

func (s *site) explain(err error) error {
	if tokenRefusal, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return s.refusal(tokenRefusal.StatusCode)
	}
	if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return s.refusal(http.StatusUnauthorized)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w. If the server has a private CA, give its certificate", err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New("the server does not speak TLS. Use http:// for a repository, or plain_http for a registry")
	}
	return scrubbed{cause: err}
}
