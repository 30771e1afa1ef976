// Package kube talks to the Kubernetes API. It connects on the first request
// and only to the cluster that its Config names; requests time out and are
// retried; and no error shows the content of a Secret.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	appsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Errors that callers act on.
var (
	ErrNotFound = errors.New("does not exist")
	ErrExists   = errors.New("already exists")
	// ErrConflict means that the object changed after it was read.
	ErrConflict = errors.New("changed in the meantime")
	// ErrForbidden means that the user lacks a permission. An admission policy's refusal is another error.
	ErrForbidden = errors.New("permission denied")
	// ErrNoResource means that the cluster does not serve the kind, as when a CRD is missing.
	ErrNoResource  = errors.New("the server does not know this kind of object")
	ErrNoNamespace = errors.New("its namespace does not exist")
)

// Client is safe for concurrent use.
type Client struct {
	config      Config
	unavailable error

	mu        sync.Mutex
	conn      *connection
	discovery *discoveryAttempt

	askUser sync.Once
	user    string
	// turns holds a *sync.Mutex for each ID that TakeTurn has had.
	turns sync.Map
}

// New returns a client that has not connected yet.
func New(config Config) *Client { return &Client{config: config} }

// Unavailable returns a client whose every request fails with err.
func Unavailable(err error) *Client { return &Client{unavailable: err} }

// connection holds the clients of one cluster, which share a transport.
type connection struct {
	api   *discovery.DiscoveryClient
	typed Typed
	// watches bypasses the retrier, which would wait for the end of the body.
	watches dynamic.Interface
}

// connect does not remember a failure: the kubeconfig may be written later in the same apply.
func (c *Client) connect() (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil || c.unavailable != nil {
		return c.conn, c.unavailable
	}
	config, err := c.config.rest()
	if err != nil {
		return nil, err
	}
	c.conn, err = newConnection(config, c.config.timeout())
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return c.conn, nil
}

func newConnection(config *rest.Config, timeout time.Duration) (*connection, error) {
	// Callers bound the concurrency and the server the rate.
	config.QPS = -1
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	watches, err := dynamic.NewForConfigAndClient(config, &http.Client{Transport: transport})
	if err != nil {
		return nil, err
	}
	// The retries end first, and say more.
	config.Timeout = (maxTimeouts+1)*timeout + maxAttempts*maxPause
	retrying := &http.Client{Transport: &retrier{transport, timeout}}
	api, err := discovery.NewDiscoveryClientForConfigAndClient(config, retrying)
	if err != nil {
		return nil, err
	}
	apps, appsErr := appsv1.NewForConfigAndClient(config, retrying)
	leases, leasesErr := coordinationv1.NewForConfigAndClient(config, retrying)
	core, coreErr := corev1.NewForConfigAndClient(config, retrying)
	return &connection{api, Typed{apps, leases, core}, watches}, errors.Join(appsErr, leasesErr, coreErr)
}

// Typed is for the server's own objects. A whole clientset would add megabytes to the binary.
type Typed struct {
	appsv1.ControllerRevisionsGetter
	coordinationv1.LeasesGetter
	corev1.EventsGetter
}

// Typed connects, and makes no request.
func (c *Client) Typed() (Typed, error) {
	conn, err := c.connect()
	if err != nil {
		return Typed{}, err
	}
	return conn.typed, nil
}

// Target is a collection or, with a Name, one object. An empty Namespace means all, or none.
type Target struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
	Subresource     string
	// Labels selects among a collection, and MetadataOnly leaves out the rest of each item.
	Labels       string
	MetadataOnly bool
}

// send makes one request and sorts its failure under this package's errors.
func (c *Client) send(ctx context.Context, verb string, t Target, prepare func(*rest.Request)) ([]byte, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	prefix := "/apis/" + t.Resource.Group
	if t.Resource.Group == "" {
		prefix = "/api"
	}
	req := conn.api.RESTClient().Verb(verb).MaxRetries(0).AbsPath(prefix, t.Resource.Version).
		NamespaceIfScoped(t.Namespace, t.Namespace != "").Resource(t.Resource.Resource).
		SetHeader("Accept", "application/json")
	if t.Name != "" {
		req.Name(t.Name)
	}
	if t.Subresource != "" {
		req.SubResource(t.Subresource)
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
	withoutSecrets(status, t)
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
	case deniedByAuthorizer(status):
		return fmt.Errorf("%w: %w", ErrForbidden, err)
	case apierrors.IsUnauthorized(err):
		return errors.New("the API server rejected the credentials (401); they may have expired")
	default:
		return fmt.Errorf("the API server answered %d: %w", status.ErrStatus.Code, err)
	}
}
