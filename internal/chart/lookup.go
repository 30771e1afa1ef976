package chart

import (
	"context"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
)

// lookupClient is as much of a Kubernetes client as Helm's lookup function
// uses: Namespace, Get and List. It hands each read to the parent.
type lookupClient struct {
	dynamic.ResourceInterface
	ask   asker
	query objectQuery
}

func (c lookupClient) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	c.query = objectQuery{APIVersion: apiVersion, Kind: kind}
	// The parent knows whether the kind has namespaces, so always pass one on.
	return c, true, nil
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.query.Namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.query.Name = name
	data, err := c.ask(toParent{Lookup: &c.query})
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

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if !found.IsList() {
		return &unstructured.UnstructuredList{Object: found.Object}, nil
	}
	return found.ToList()
}
