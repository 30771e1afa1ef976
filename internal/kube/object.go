package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Kind is one of the two kinds of object that hold values.
type Kind string

// The kinds.
const (
	ConfigMap Kind = "ConfigMap"
	Secret    Kind = "Secret"
)

// MaxObjectSize is Kubernetes' limit on the data of a ConfigMap or Secret.
const MaxObjectSize = corev1.MaxSecretSize

// ID names a ConfigMap or Secret.
type ID struct {
	Kind            Kind
	Namespace, Name string
}

func (id ID) String() string { return fmt.Sprintf("%s %s/%s", id.Kind, id.Namespace, id.Name) }

func (id ID) target() Target {
	return Target{corev1.SchemeGroupVersion.WithResource(strings.ToLower(string(id.Kind)) + "s"), id.Namespace, id.Name}
}

// Object is a ConfigMap or Secret.
type Object struct {
	ID
	// Type is a Secret's type.
	Type                string
	Labels, Annotations map[string]string
	Data                map[string][]byte

	// Set by the server:

	UID, ResourceVersion string
	managed              []metav1.ManagedFieldsEntry
}

// Fields names parts of an Object.
type Fields struct{ Labels, Annotations, Keys []string }

// Applied returns the fields that we applied and still own; ok is false for an object that we never applied.
func (o *Object) Applied() (fields Fields, ok bool) {
	for _, entry := range o.managed {
		var owned struct {
			Data     map[string]json.RawMessage `json:"f:data"`
			Metadata struct {
				Labels      map[string]json.RawMessage `json:"f:labels"`
				Annotations map[string]json.RawMessage `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if entry.Manager == fieldManager && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil {
			return Fields{fieldNames(owned.Metadata.Labels), fieldNames(owned.Metadata.Annotations), fieldNames(owned.Data)}, true
		}
	}
	return Fields{}, false
}

func fieldNames(set map[string]json.RawMessage) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if name, ok := strings.CutPrefix(key, "f:"); ok {
			names = append(names, name)
		}
	}
	return names
}

// Holds reports whether o has each key of data with the same content.
func (o *Object) Holds(data map[string][]byte) bool {
	for key, want := range data {
		if got, ok := o.Data[key]; !ok || !bytes.Equal(got, want) {
			return false
		}
	}
	return true
}

// CheckData refuses keys and sizes that the API server would refuse.
func CheckData(data map[string][]byte) error {
	size := 0
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if err := CheckKey(key); err != nil {
			return err
		}
		size += len(data[key])
	}
	if size > MaxObjectSize {
		return fmt.Errorf("the content takes %d bytes, over Kubernetes' limit of 1 MiB (%d bytes) for an object. Split it over several", size, MaxObjectSize)
	}
	return nil
}

// CheckKey refuses an invalid key of a ConfigMap or Secret.
func CheckKey(key string) error { return invalid("key", key, validation.IsConfigMapKey(key)) }

// CheckName refuses an invalid object name.
func CheckName(name string) error { return invalid("name", name, validation.IsDNS1123Subdomain(name)) }

// CheckNamespace refuses an invalid namespace name.
func CheckNamespace(name string) error {
	return invalid("namespace", name, validation.IsDNS1123Label(name))
}

// CheckAnnotationKey refuses an invalid annotation key.
func CheckAnnotationKey(key string) error {
	return invalid("annotation key", key, validation.IsQualifiedName(key))
}

// CheckMetadata refuses labels and annotations that the API server would refuse.
func CheckMetadata(labels, annotations map[string]string) error {
	return append(
		metavalidation.ValidateLabels(labels, field.NewPath("labels")),
		apivalidation.ValidateAnnotations(annotations, field.NewPath("annotations"))...,
	).ToAggregate()
}

func invalid(what, value string, reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	return fmt.Errorf("%q is not a valid %s: %s", value, what, strings.Join(reasons, "; "))
}
