package decrypt

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// allowList holds the normalised addresses that may be sent a token.
type allowList []string

func newAllowList(addresses []string) allowList {
	var list allowList
	for _, address := range addresses {
		if normal, ok := normalise(address); ok {
			list = append(list, normal)
		}
	}
	return list
}

// find returns the form of address to connect to, so that what was checked is what is used.
func (l allowList) find(address string) (string, bool) {
	normal, ok := normalise(address)
	return normal, ok && slices.Contains(l, normal)
}

func normalise(address string) (string, bool) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", false
	}
	return origin(u) + strings.TrimRight(u.EscapedPath(), "/"), true
}

func origin(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

var errOffList = errors.New("is not an allowed address, so nothing was sent there")

// confine gives call a transport that reaches only the list. The check sits at
// this level because Vault's client follows redirects itself, token and all.
func (l allowList) confine(ctx context.Context, base http.RoundTripper, call func(context.Context, http.RoundTripper) ([]byte, error)) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	share, err := call(ctx, roundTripFunc(func(request *http.Request) (*http.Response, error) {
		target := origin(request.URL) + request.URL.EscapedPath()
		if slices.ContainsFunc(l, func(address string) bool { return strings.HasPrefix(target, address+"/") }) {
			return base.RoundTrip(request)
		}
		if request.Body != nil {
			_ = request.Body.Close()
		}
		refusal := fmt.Errorf("the request was redirected to %s, which %w", origin(request.URL), errOffList)
		cancel(refusal) // Or the client would retry.
		return nil, refusal
	}))
	if cause := context.Cause(ctx); errors.Is(cause, errOffList) {
		return nil, cause
	}
	return share, err
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// isPathSegment reports whether a name from a file stays in its place in a URL.
func isPathSegment(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, `/\?#%`)
}
