package kube

import (
	"context"
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/rest"
)

// In is the collection of this kind's objects in a namespace.
func (k Kind) In(namespace string) Target { return ID{Kind: k, Namespace: namespace}.target() }

// List reads a collection page by page, and returns its version. A target with a name selects that object alone.
func List[T any](ctx context.Context, c *Client, t Target, each func(T)) (version string, err error) {
	limit := "250"
	// A ConfigMap, a Secret or a ControllerRevision can hold a megabyte.
	if (t.Resource.Group == "" || t.Resource.Group == "apps") && !t.MetadataOnly {
		limit = "16"
	}
	for next := ""; ; {
		body, err := c.send(ctx, http.MethodGet, Target{Resource: t.Resource, Namespace: t.Namespace}, func(req *rest.Request) {
			req.Param("limit", limit).Param("continue", next).Param("labelSelector", t.Labels)
			if t.MetadataOnly {
				req.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
			}
			if t.Name != "" {
				req.Param("fieldSelector", fields.OneTermEqualSelector(metav1.ObjectNameField, t.Name).String())
			}
		})
		if err != nil {
			return "", err
		}
		var page struct {
			Metadata metav1.ListMeta
			Items    []T
		}
		if json.Unmarshal(body, &page) != nil || page.Metadata.ResourceVersion == "" {
			return "", errNotAnObject
		}
		for _, item := range page.Items {
			each(item)
		}
		if next = page.Metadata.Continue; next == "" {
			return page.Metadata.ResourceVersion, nil
		}
	}
}

// ParseObject converts an item of a list or a watch of this kind. Only what is not JSON of that kind is an error.
func (k Kind) ParseObject(raw json.RawMessage) (*Object, error) {
	var wire wireObject
	err := json.Unmarshal(raw, &wire)
	return wire.object(ID{Kind: k, Namespace: wire.Metadata.Namespace, Name: wire.Metadata.Name}, err)
}

// Newer compares two resourceVersions. Those that cannot be ordered count as newer if they differ.
func Newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || err != nil && version != than
}
