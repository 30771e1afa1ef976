package kube

import (
	"bytes"
	"crypto/rand"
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
	return Target{Resource: corev1.SchemeGroupVersion.WithResource(strings.ToLower(string(id.Kind)) + "s"), Namespace: id.Namespace, Name: id.Name}
}

// Object is a ConfigMap or Secret.
type Object struct {
	ID
	// Type is a Secret's type.
	Type                string
	Labels, Annotations map[string]string
	Data                map[string][]byte
	// BinaryKeys are the keys of Data that a ConfigMap has in binaryData.
	BinaryKeys []string
	// Manager is the field manager of a write; empty means DefaultManager.
	Manager string

	// Set by the server:

	UID, ResourceVersion string
	// Terminating is set for a deleted object that a finalizer still holds.
	Terminating bool
	managed     []metav1.ManagedFieldsEntry
}

// Fields names parts of an Object.
type Fields struct{ Labels, Annotations, Keys []string }

// DefaultManager is the field manager of an object's first writer.
const DefaultManager = fieldManager

const furtherManagerPrefix = DefaultManager + "/"

// NewManager names the field manager of a further writer of an object.
func NewManager() string { return furtherManagerPrefix + strings.ToLower(rand.Text()[:10]) }

// Appliers returns, for each of our field managers, the fields that it applied and still owns.
func (o *Object) Appliers() map[string]Fields {
	appliers := map[string]Fields{}
	for _, entry := range o.managed {
		type fieldSet = map[string]json.RawMessage
		var owned struct {
			Data       fieldSet `json:"f:data"`
			BinaryData fieldSet `json:"f:binaryData"`
			Metadata   struct {
				Labels      fieldSet `json:"f:labels"`
				Annotations fieldSet `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		ours := entry.Manager == DefaultManager || strings.HasPrefix(entry.Manager, furtherManagerPrefix)
		if ours && entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil {
			appliers[entry.Manager] = Fields{
				Labels:      fieldNames(owned.Metadata.Labels),
				Annotations: fieldNames(owned.Metadata.Annotations),
				Keys:        append(fieldNames(owned.Data), fieldNames(owned.BinaryData)...),
			}
		}
	}
	return appliers
}

// AppliedAt is when an apply by manager last changed the object, or "" if none has.
func (o *Object) AppliedAt(manager string) string {
	for _, entry := range o.managed {
		if entry.Manager == manager && entry.Time != nil {
			return entry.Time.UTC().Format(time.RFC3339)
		}
	}
	return ""
}

// LastWrite returns the field manager that last wrote the content, and when. Removing a key leaves no trace here.
func (o *Object) LastWrite() (manager string, at time.Time) {
	for _, entry := range o.managed {
		if entry.FieldsV1 == nil || entry.Time == nil || entry.Time.Time.Before(at) {
			continue
		}
		if fields := entry.FieldsV1.GetRawBytes(); bytes.Contains(fields, []byte(`"f:data"`)) || bytes.Contains(fields, []byte(`"f:binaryData"`)) {
			manager = entry.Manager
			at = entry.Time.Time
		}
	}
	return manager, at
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
