package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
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

// Capabilities asks the cluster once for the life of the client.
func (c *Client) Capabilities() (*Capabilities, error) {
	api, err := c.connect()
	if err != nil {
		return nil, err
	}
	c.discovering.Lock()
	defer c.discovering.Unlock()
	if c.capabilities == nil {
		c.capabilities, err = discover(api)
	}
	return c.capabilities, err
}

func discover(api *discovery.DiscoveryClient) (*Capabilities, error) {
	version, err := api.ServerVersion()
	if err != nil {
		return nil, err
	}
	groups, lists, err := api.ServerGroupsAndResources()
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
	caps, err := c.Capabilities()
	if err != nil {
		return nil, err
	}
	served, ok := caps.resources[apiVersion+"/"+kind]
	if !ok {
		return nil, fmt.Errorf("%s %s: %w", apiVersion, kind, ErrNoResource)
	}
	if !served.namespaced {
		namespace = ""
	}
	var object map[string]any
	err = c.Read(ctx, Target{served.resource, namespace, name}, &object)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return object, err
}

// Versions completes what a user said of the cluster: without a version it adds
// the cluster's own version and APIs, if a cluster is configured.
func (c *Client) Versions(version string, apis []string) (string, []string, error) {
	if version != "" || c.unavailable == nil && c.config.blank() {
		return version, apis, nil
	}
	caps, err := c.Capabilities()
	if err != nil {
		return "", nil, err
	}
	return caps.Version, slices.Concat(caps.APIVersions, apis), nil
}
