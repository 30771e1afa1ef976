// Package kube talks to the Kubernetes API. It connects on the first request
// and only to the cluster that its Config names; requests time out and are
// retried; and no error shows the content of a Secret.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// Errors that callers act on.
var (
	ErrNotFound = errors.New("does not exist")
	ErrExists   = errors.New("already exists")
	// ErrConflict means that the object changed after it was read.
	ErrConflict  = errors.New("changed in the meantime")
	ErrForbidden = errors.New("permission denied")
	// ErrNoResource means that the cluster does not serve the kind, as when a CRD is missing.
	ErrNoResource  = errors.New("the server does not know this kind of object")
	ErrNoNamespace = errors.New("its namespace does not exist")
)

// Client is safe for concurrent use.
type Client struct {
	config      Config
	unavailable error

	mu  sync.Mutex
	api *discovery.DiscoveryClient

	discovering  sync.Mutex
	capabilities *Capabilities
}

// New returns a client that has not connected yet.
func New(config Config) *Client { return &Client{config: config} }

// Unavailable returns a client whose every request fails with err.
func Unavailable(err error) *Client { return &Client{unavailable: err} }

// Configured reports whether a cluster is named, or will be.
func (c *Client) Configured() bool { return c.unavailable != nil || c.config.named() }

// connect does not remember a failure: the kubeconfig may be written later in the same apply.
func (c *Client) connect() (*discovery.DiscoveryClient, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.api != nil || c.unavailable != nil {
		return c.api, c.unavailable
	}
	config, err := c.config.rest()
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(c.config.Timeout, 30*time.Second)
	// Terraform bounds the concurrency and the server the rate.
	config.QPS = -1
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	// The retries end first, and say more.
	config.Timeout = (maxTimeouts+1)*timeout + maxAttempts*maxPause
	c.api, err = discovery.NewDiscoveryClientForConfigAndClient(config, &http.Client{Transport: &retrier{transport, timeout}})
	return c.api, err
}

// Target is a collection or, with a Name, one object. An empty Namespace means all, or none.
type Target struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// send makes one request and sorts its failure under this package's errors.
func (c *Client) send(ctx context.Context, verb string, t Target, prepare func(*rest.Request)) ([]byte, error) {
	api, err := c.connect()
	if err != nil {
		return nil, err
	}
	prefix := "/apis/" + t.Resource.Group
	if t.Resource.Group == "" {
		prefix = "/api"
	}
	req := api.RESTClient().Verb(verb).MaxRetries(0).AbsPath(prefix, t.Resource.Version).
		NamespaceIfScoped(t.Namespace, t.Namespace != "").Resource(t.Resource.Resource).
		SetHeader("Accept", "application/json")
	if t.Name != "" {
		req.Name(t.Name)
	}
	if prepare != nil {
		prepare(req)
	}
	result := req.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, classify(err, t)
	}
	return result.Raw()
}

func classify(err error, t Target) error {
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		return err
	}
	details := status.ErrStatus.Details
	switch {
	// A 404 that names no object comes from a proxy or an unknown path, and must not pass for a deletion.
	case apierrors.IsNotFound(err) && (apierrors.IsUnexpectedServerError(err) || details == nil || details.Name == ""):
		return ErrNoResource
	case apierrors.IsNotFound(err) && details.Kind == "namespaces" && t.Namespace != "":
		return ErrNoNamespace
	case apierrors.IsNotFound(err):
		return ErrNotFound
	case apierrors.IsConflict(err):
		return ErrConflict
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w: %w", ErrForbidden, err)
	case apierrors.IsUnauthorized(err):
		return errors.New("the API server rejected the credentials (401); they may have expired")
	default:
		return fmt.Errorf("the API server answered %d: %w", status.ErrStatus.Code, err)
	}
}
