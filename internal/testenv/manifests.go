package testenv

import (
	"errors"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Manifests parses a YAML stream of objects.
func Manifests(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if Check(t, err); object.Object != nil {
			objects = append(objects, object)
		}
	}
}

// Submit creates the objects of a YAML stream, in namespace unless that is empty.
func (c *Cluster) Submit(t testing.TB, namespace, text string) {
	t.Helper()
	for _, object := range Manifests(t, text) {
		if namespace != "" {
			object.SetNamespace(namespace)
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		Must(c.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Create(t.Context(), object, metav1.CreateOptions{}))(t)
	}
}

// Field returns what object holds at a dotted path, or nil.
func Field(object *unstructured.Unstructured, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	return value
}
