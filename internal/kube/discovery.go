package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
)

// Capabilities is what a chart can ask about the cluster.
type Capabilities struct {
	Version string
	// APIVersions holds each group/version and group/version/Kind, sorted.
	APIVersions []string

	resources map[string]servedKind
}

type servedKind struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

// ClusterScoped reports whether the cluster serves a kind outside namespaces. It is false for a kind that it does not know.
func (c *Capabilities) ClusterScoped(apiVersion, kind string) bool {
	served, known := c.resources[apiVersion+"/"+kind]
	return known && !served.namespaced
}

// silenceMemory is how long a cluster that did not answer is not asked again. Terraform
// reads ten data sources at a time, and each ten would otherwise wait in their turn.
const silenceMemory = time.Minute

// discoveryAttempt is one round of questions to the cluster, which all callers share.
type discoveryAttempt struct {
	// done is closed once the other fields are set.
	done         chan struct{}
	capabilities *Capabilities
	err          error
	ended        time.Time
}

// stands reports whether the attempt is under way, has succeeded, or has just timed out.
func (a *discoveryAttempt) stands() bool {
	select {
	case <-a.done:
		timedOut := errors.Is(a.err, context.DeadlineExceeded) || utilnet.IsTimeout(a.err)
		return a.err == nil || timedOut && time.Since(a.ended) < silenceMemory
	default:
		return true
	}
}

// Capabilities asks the cluster once for the life of the client. A caller whose context ends does not disturb the others.
func (c *Client) Capabilities(ctx context.Context) (*Capabilities, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	attempt := c.discovery
	if attempt == nil || !attempt.stands() {
		attempt = &discoveryAttempt{done: make(chan struct{})}
		c.discovery = attempt
		go func() {
			defer close(attempt.done)
			attempt.capabilities, attempt.err = discover(context.WithoutCancel(ctx), conn.api)
			attempt.ended = time.Now()
		}()
	}
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-attempt.done:
		return attempt.capabilities, attempt.err
	}
}

func discover(ctx context.Context, api *discovery.DiscoveryClient) (*Capabilities, error) {
	version, err := api.ServerVersionWithContext(ctx)
	if err != nil {
		return nil, err
	}
	groups, lists, err := api.ServerGroupsAndResourcesWithContext(ctx)
	// Like Helm, go on when an aggregated API, such as metrics, is down.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	caps := &Capabilities{Version: version.GitVersion, resources: map[string]servedKind{}}
	for _, group := range groups {
		for _, v := range group.Versions {
			caps.APIVersions = append(caps.APIVersions, v.GroupVersion)
		}
	}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, r := range list.APIResources {
			name := list.GroupVersion + "/" + r.Kind
			caps.APIVersions = append(caps.APIVersions, name)
			if !strings.Contains(r.Name, "/") {
				caps.resources[name] = servedKind{gv.WithResource(r.Name), r.Namespaced}
			}
		}
	}
	slices.Sort(caps.APIVersions)
	caps.APIVersions = slices.Compact(caps.APIVersions)
	return caps, nil
}

// Lookup serves Helm's lookup function: an empty name lists, and a missing object is nil.
func (c *Client) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	caps, err := c.Capabilities(ctx)
	if err != nil {
		return nil, err
	}
	served, ok := caps.resources[apiVersion+"/"+kind]
	if !slices.Contains(caps.APIVersions, apiVersion) {
		return nil, fmt.Errorf("%s %s: %w", apiVersion, kind, ErrNoResource)
	}
	// Helm asks for these too, and takes the 404 for an answer.
	if !ok || served.namespaced && namespace == "" && name != "" {
		return nil, nil
	}
	if !served.namespaced {
		namespace = ""
	}
	var object map[string]any
	err = c.Read(ctx, Target{Resource: served.resource, Namespace: namespace, Name: name}, &object)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return object, err
}

// Versions completes what a user said of the cluster: without a version it adds
// the cluster's own version and APIs, if a cluster is configured.
func (c *Client) Versions(ctx context.Context, version string, apis []string) (string, []string, error) {
	if version != "" || c.unavailable == nil && c.config.blank() {
		return version, apis, nil
	}
	caps, err := c.Capabilities(ctx)
	if err != nil {
		return "", nil, err
	}
	return caps.Version, slices.Concat(caps.APIVersions, apis), nil
}
