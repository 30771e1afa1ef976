package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind is one of the two kinds of object that hold values.
type Kind string

// The kinds.
const (
	ConfigMap Kind = "ConfigMap"
	Secret    Kind = "Secret"
)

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
	// BinaryKeys are the keys of Data that a ConfigMap has in binaryData.
	BinaryKeys []string
	managed    []metav1.ManagedFieldsEntry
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

// AppliedAt is when an apply of ours last changed the object, or "" if none has.
func (o *Object) AppliedAt() string {
	for _, entry := range o.managed {
		if entry.Manager == fieldManager && entry.Time != nil {
			return entry.Time.UTC().Format(time.RFC3339)
		}
	}
	return ""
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
