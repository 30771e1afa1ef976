package fetch

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/net/http/httpproxy"
)

// guard is the transport that decides, hop by hop, who gets credentials.
// net/http's own rule lets them through to other ports and to subdomains.
type guard struct {
	home *url.URL
	auth Auth
	// basic has the guard add the login. A registry's client adds its own.
	basic     bool
	userAgent string
	patience  patience
	atHome    *http.Transport
	elsewhere func() (*http.Transport, error)
}

func (c *Client) newGuard(home *url.URL, auth Auth, away bool) (*guard, error) {
	atHome, err := c.newTransport(auth, away)
	return &guard{
		home:      home,
		auth:      auth,
		userAgent: cmp.Or(c.config.UserAgent, "helmbridge"),
		patience:  c.patience,
		atHome:    atHome,
		elsewhere: sync.OnceValues(func() (*http.Transport, error) {
			if auth.PassCredentials {
				return c.newTransport(auth, true)
			}
			return c.newTransport(auth.anonymous(), true)
		}),
	}, err
}

func (c *Client) newTransport(auth Auth, away bool) (*http.Transport, error) {
	config, err := auth.tlsConfig(away)
	if err != nil {
		return nil, err
	}
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: c.patience.connect}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: c.patience.connect,
		IdleConnTimeout:     c.patience.silence,
		MaxIdleConnsPerHost: 16,
	}, nil
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", g.userAgent)
	// The previous hop's query may hold a token.
	request.Header.Del("Referer")

	atHome := origin(request.URL) == origin(g.home)
	switch first := firstHop(request); {
	case g.basic && (atHome || g.auth.PassCredentials):
		request.SetBasicAuth(g.auth.Username, g.auth.Password)
	case g.auth.PassCredentials && first != request:
		if header := first.Header.Get("Authorization"); header != "" {
			request.Header.Set("Authorization", header)
		}
	case origin(request.URL) != origin(first.URL):
		// A first hop away from home is to the token service that a registry named.
		if request.Body != nil && request.Body != http.NoBody {
			_ = request.Body.Close()
			return nil, errors.New("the registry's token service redirected the login to another host")
		}
		request.Header.Del("Authorization")
		if own := loginIn(request.URL); own.Username != "" {
			request.SetBasicAuth(own.Username, own.Password)
		}
	}

	transport := g.atHome
	if !atHome {
		var err error
		if transport, err = g.elsewhere(); err != nil {
			return nil, err
		}
	}
	return watch(transport, request, g.patience.silence)
}

// limitRedirects restores the limit that the registry's client would drop.
func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) > 10 {
		return errors.New("more than 10 redirects")
	}
	return nil
}

func firstHop(request *http.Request) *http.Request {
	for request.Response != nil {
		request = request.Response.Request
	}
	return request
}
