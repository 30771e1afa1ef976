package kube

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
)

// Get reads an object.
func (c *Client) Get(ctx context.Context, id ID) (*Object, error) {
	var got wireObject
	err := c.Read(ctx, id.target(), &got)
	return got.object(id, err)
}

// Create makes a new object, or fails with ErrExists.
func (c *Client) Create(ctx context.Context, want *Object) (*Object, error) {
	var got wireObject
	err := c.CreateManifest(ctx, want.target(), want.manifest(), &got, func() bool {
		live, err := got.object(want.ID, nil)
		if err != nil {
			return false
		}
		_, applied := live.Appliers()[cmp.Or(want.Manager, DefaultManager)]
		return applied && live.Holds(want.Data)
	})
	return got.object(want.ID, err)
}

// Apply writes want and leaves other people's fields alone. It also removes the
// fields of previous that want lacks: an apply alone keeps them if another
// manager shares them, as after an import or an outside edit.
// If want has a UID and a ResourceVersion, it fails with ErrConflict unless the object still has those.
func (c *Client) Apply(ctx context.Context, want *Object, previous Fields) (*Object, error) {
	var got wireObject
	err := c.ApplyManifest(ctx, want.target(), want.manifest(), &got)
	live, err := got.object(want.ID, err)
	if apierrors.IsInvalid(err) && strings.Contains(err.Error(), "`immutable` is set") {
		return nil, fmt.Errorf("%s is marked immutable, so it can only be replaced: use terraform apply -replace", want.ID)
	} else if err != nil {
		return nil, err
	}
	labels := leftOver(previous.Labels, want.Labels, live.Labels)
	annotations := leftOver(previous.Annotations, want.Annotations, live.Annotations)
	keys := leftOver(previous.Keys, want.Data, live.Data)
	if len(labels)+len(annotations)+len(keys) == 0 {
		return live, nil
	}
	patch := mergePatch{Metadata: mergeMetadata{Labels: labels, Annotations: annotations}, Data: keys}
	if want.Kind == ConfigMap {
		patch.BinaryData = keys
	}
	return c.merge(ctx, want.ID, patch)
}

// Annotate sets one annotation, and touches nothing else.
func (c *Client) Annotate(ctx context.Context, id ID, key, value string) (*Object, error) {
	return c.merge(ctx, id, mergePatch{Metadata: mergeMetadata{Annotations: map[string]*string{key: &value}}})
}

// RemoveAnnotations touches nothing else. Given a resourceVersion, it fails with ErrConflict if the object has another.
func (c *Client) RemoveAnnotations(ctx context.Context, id ID, resourceVersion string, keys ...string) error {
	gone := map[string]*string{}
	for _, key := range keys {
		gone[key] = nil
	}
	_, err := c.merge(ctx, id, mergePatch{Metadata: mergeMetadata{ResourceVersion: resourceVersion, Annotations: gone}})
	return err
}

// Delete removes an object. A missing one is no error.
func (c *Client) Delete(ctx context.Context, id ID) error {
	return describe(id, c.Remove(ctx, id.target()))
}

// DeleteVersion removes the object as it was read, and fails with ErrConflict if it has changed since.
func (c *Client) DeleteVersion(ctx context.Context, o *Object) error {
	options := fmt.Appendf(nil, `{"preconditions": {"resourceVersion": %q}}`, o.ResourceVersion)
	return describe(o.ID, c.remove(ctx, o.target(), func(req *rest.Request) { req.SetHeader("Content-Type", "application/json").Body(options) }))
}

// Release removes a field manager from the object as it was read, and leaves its fields. It also sets
// annotations, or removes those that are nil. It fails with ErrConflict if the object has changed since.
func (c *Client) Release(ctx context.Context, o *Object, manager string, annotations map[string]*string) error {
	others := slices.DeleteFunc(slices.Clone(o.managed), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
	_, err := c.merge(ctx, o.ID, mergePatch{Metadata: mergeMetadata{ResourceVersion: o.ResourceVersion, Annotations: annotations, ManagedFields: others}})
	return err
}

// SetContent replaces all the keys of a ConfigMap as it was read, whoever owns them, and
// sets annotations. It fails with ErrConflict if the object has changed since.
func (c *Client) SetContent(ctx context.Context, o *Object, content map[string][]byte, annotations map[string]*string) (*Object, error) {
	patch := mergePatch{Metadata: mergeMetadata{ResourceVersion: o.ResourceVersion, Annotations: annotations}}
	patch.Data = leftOver(slices.Collect(maps.Keys(o.Data)), content, o.Data)
	patch.BinaryData = maps.Clone(patch.Data)
	for key, text := range content {
		patch.Data[key], patch.BinaryData[key] = new(string(text)), nil
		if slices.Contains(o.BinaryKeys, key) || !utf8.Valid(text) {
			patch.Data[key], patch.BinaryData[key] = nil, new(base64.StdEncoding.EncodeToString(text))
		}
	}
	return c.merge(ctx, o.ID, patch)
}

// CreateNamespace makes a namespace unless it exists.
func (c *Client) CreateNamespace(ctx context.Context, name string) error {
	t := Target{Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), Name: name}
	if err := c.ApplyManifest(ctx, t, Manifest{APIVersion: "v1", Kind: "Namespace"}, nil); err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return nil
}

// In a merge patch a nil value removes its key.
type mergePatch struct {
	Metadata   mergeMetadata      `json:"metadata"`
	Data       map[string]*string `json:"data,omitempty"`
	BinaryData map[string]*string `json:"binaryData,omitempty"`
}

type mergeMetadata struct {
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`

	ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

func (c *Client) merge(ctx context.Context, id ID, patch mergePatch) (*Object, error) {
	var got wireObject
	err := c.Patch(ctx, id.target(), types.MergePatchType, patch, &got)
	return got.object(id, err)
}

func leftOver[V any](previous []string, want, live map[string]V) map[string]*string {
	gone := map[string]*string{}
	for _, name := range previous {
		_, wanted := want[name]
		if _, present := live[name]; present && !wanted {
			gone[name] = nil
		}
	}
	return gone
}

// wireObject is the JSON of either kind.
type wireObject struct {
	Metadata   metav1.ObjectMeta
	Type       string
	Data       map[string]string
	BinaryData map[string][]byte
}

// object converts the answer to a request that ended with err.
func (w *wireObject) object(id ID, err error) (*Object, error) {
	if err != nil {
		return nil, describe(id, err)
	}
	o := &Object{
		ID: id, Type: w.Type, Labels: w.Metadata.Labels, Annotations: w.Metadata.Annotations,
		Data: make(map[string][]byte, len(w.Data)),
		UID:  string(w.Metadata.UID), ResourceVersion: w.Metadata.ResourceVersion, managed: w.Metadata.ManagedFields,
	}
	o.Terminating = w.Metadata.DeletionTimestamp != nil
	o.Finalizers = w.Metadata.Finalizers
	o.BinaryKeys = slices.Sorted(maps.Keys(w.BinaryData))
	maps.Copy(o.Data, w.BinaryData)
	for key, text := range w.Data {
		if id.Kind == ConfigMap {
			o.Data[key] = []byte(text)
		} else if o.Data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, fmt.Errorf("%s: key %q: %w", id, key, err)
		}
	}
	return o, nil
}

// manifest never uses stringData, whose removed keys would stay.
func (o *Object) manifest() Manifest {
	m := Manifest{APIVersion: "v1", Kind: string(o.Kind), Type: o.Type, BinaryData: map[string][]byte{}, manager: o.Manager}
	m.Metadata = Metadata{UID: o.UID, ResourceVersion: o.ResourceVersion, Labels: o.Labels, Annotations: o.Annotations}
	binary := sets.New(o.BinaryKeys...)
	data := make(map[string]string, len(o.Data))
	for key, content := range o.Data {
		switch {
		case o.Kind == Secret:
			data[key] = base64.StdEncoding.EncodeToString(content)
		// Text that ignore_changes hands back from the cluster may have become bytes there.
		case binary.Has(key) || !utf8.Valid(content):
			m.BinaryData[key] = append([]byte{}, content...) // A nil slice would be written as null.
		default:
			data[key] = string(content)
		}
	}
	if len(data) > 0 {
		m.Data = data
	}
	return m
}

func describe(id ID, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrExists), errors.Is(err, ErrConflict):
		return fmt.Errorf("%s %w", id, err)
	default:
		return fmt.Errorf("%s: %w", id, err)
	}
}
