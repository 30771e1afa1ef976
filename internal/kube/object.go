package kube

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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
	Finalizers  []string
	managed     []metav1.ManagedFieldsEntry
}

// CauseAnnotation is where Kubernetes' own tools look for the reason of a change.
const CauseAnnotation = "kubernetes.io/change-cause"

// UserAnnotation is the Kubernetes user that one of our writers says it is. Nothing verifies it.
const UserAnnotation = "helmbridge.io/changed-by"

// Fields names parts of an Object.
type Fields struct{ Labels, Annotations, Keys []string }

// DefaultManager is the field manager of an object's first writer.
const DefaultManager = fieldManager

const furtherManagerPrefix = DefaultManager + "/"

// NewManager names the field manager of a further writer of an object.
func NewManager() string { return furtherManagerPrefix + strings.ToLower(rand.Text()[:10]) }

// Write is what one field manager owns, and when it last changed that.
type Write struct {
	Manager string
	Time    time.Time
	Fields
}

func (o *Object) writes() (writes []Write) {
	for _, entry := range o.managed {
		type fieldSet = map[string]json.RawMessage
		var owned struct {
			Data       fieldSet `json:"f:data"`
			StringData fieldSet `json:"f:stringData"`
			BinaryData fieldSet `json:"f:binaryData"`
			Metadata   struct {
				Labels      fieldSet `json:"f:labels"`
				Annotations fieldSet `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil {
			writes = append(writes, Write{entry.Manager, cmp.Or(entry.Time, &metav1.Time{}).UTC(), Fields{
				Labels:      fieldNames(owned.Metadata.Labels),
				Annotations: fieldNames(owned.Metadata.Annotations),
				Keys:        slices.Concat(fieldNames(owned.Data), fieldNames(owned.StringData), fieldNames(owned.BinaryData)),
			}})
		}
	}
	return writes
}

// Appliers returns, for each of our field managers, the fields that it applied and still owns.
func (o *Object) Appliers() map[string]Fields {
	appliers := map[string]Fields{}
	for _, w := range o.writes() {
		if w.Manager == DefaultManager || strings.HasPrefix(w.Manager, furtherManagerPrefix) {
			appliers[w.Manager] = w.Fields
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

// LastWrite is the latest by a manager of any key. Removing a key leaves no trace here.
func (o *Object) LastWrite() Write {
	return o.LastWriteOf(Fields{Keys: slices.Collect(maps.Keys(o.Data))})
}

// LastWriteOf is the latest by a manager of one of these keys or annotations, or the zero value.
func (o *Object) LastWriteOf(f Fields) (last Write) {
	for _, w := range o.writes() {
		if !w.Time.Before(last.Time) && (sets.New(w.Keys...).HasAny(f.Keys...) || sets.New(w.Annotations...).HasAny(f.Annotations...)) {
			last = w
		}
	}
	return last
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
