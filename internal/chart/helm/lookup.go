package helm

import (
	"context"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
)

// Query is a call of the template function lookup. An empty Name asks for a list.
type Query struct{ APIVersion, Kind, Namespace, Name string }

// LookupClient is as much of a Kubernetes client as Helm's lookup function uses: Namespace, Get and List.
type LookupClient struct {
	dynamic.ResourceInterface
	// Find returns the object or the list as JSON, or nil if there is none.
	Find  func(Query) ([]byte, error)
	query Query
}

// GetClientFor calls every kind namespaced, because only Find knows which ones are.
func (c LookupClient) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	c.query = Query{APIVersion: apiVersion, Kind: kind}
	return c, true, nil
}

// Namespace narrows the client to one namespace.
func (c LookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.query.Namespace = namespace
	return c
}

// Get finds one object.
func (c LookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.query.Name = name
	data, err := c.Find(c.query)
	if err != nil {
		return nil, err
	}
	if data == nil {
		return nil, errors.NewNotFound(schema.GroupResource{Resource: c.query.Kind}, name)
	}
	// This decoder gives whole numbers as int64, as a real client does.
	found := &unstructured.Unstructured{}
	return found, json.Unmarshal(data, &found.Object)
}

// List finds all objects of the kind.
func (c LookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	data, err := found.MarshalJSON()
	if err != nil {
		return nil, err
	}
	// This decoder gives each item the kind and the apiVersion that the server states only for the list.
	list := &unstructured.UnstructuredList{}
	return list, list.UnmarshalJSON(data)
}
