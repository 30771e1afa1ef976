package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const fieldManager = "helmbridge"

// Read decodes the target's JSON into the value that into points to.
func (c *Client) Read(ctx context.Context, t Target, into any) error {
	body, err := c.send(ctx, http.MethodGet, t, nil)
	if err != nil {
		return err
	}
	return decode(body, into)
}

// Remove deletes the target. A missing one is no error.
func (c *Client) Remove(ctx context.Context, t Target) error { return c.remove(ctx, t, nil) }

func (c *Client) remove(ctx context.Context, t Target, prepare func(*rest.Request)) error {
	if _, err := c.send(ctx, http.MethodDelete, t, prepare); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// Patch changes the target and decodes the result into into, unless that is nil.
// An apply is forced, so that it repairs outside edits.
func (c *Client) Patch(ctx context.Context, t Target, kind types.PatchType, patch, into any) error {
	return c.patchAs(ctx, fieldManager, t, kind, patch, into)
}

func (c *Client) patchAs(ctx context.Context, applier string, t Target, kind types.PatchType, patch, into any) error {
	body, err := encode(patch)
	if err != nil {
		return err
	}
	body, err = c.send(ctx, http.MethodPatch, t, func(req *rest.Request) {
		req.SetHeader("Content-Type", string(kind)).Body(body)
		if kind == types.ApplyPatchType {
			req.Param("fieldManager", applier).Param("force", "true")
		} else {
			req.Param("fieldManager", fieldManager+"-patch")
		}
	})
	if err != nil || into == nil {
		return err
	}
	return decode(body, into)
}

// staleVersion is a resourceVersion that no object has. An apply that carries
// it creates a missing object and conflicts with an existing one, atomically.
const staleVersion = "1"

// Manifest is an object to apply. Its metadata lacks the name, which the Target gives.
type Manifest struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   Metadata          `json:"metadata"`
	Type       string            `json:"type,omitempty"`
	Data       any               `json:"data,omitempty"`
	BinaryData map[string][]byte `json:"binaryData,omitempty"`
	Spec       any               `json:"spec,omitempty"`

	// manager applies it; empty means DefaultManager.
	manager string
}

// Metadata is the part of an object's metadata that we write.
type Metadata struct {
	Name            string            `json:"name,omitempty"`
	UID             string            `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// ApplyManifest makes the fields of m ours, and drops those that we applied before and m lacks.
func (c *Client) ApplyManifest(ctx context.Context, t Target, m Manifest, into any) error {
	m.Metadata.Name = t.Name
	return c.patchAs(ctx, cmp.Or(m.manager, DefaultManager), t, types.ApplyPatchType, m, into)
}

// CreateManifest is ApplyManifest, but fails with ErrExists if the object exists.
// Where an answer was lost the object may be our own: then it is read into into, and ours decides.
func (c *Client) CreateManifest(ctx context.Context, t Target, m Manifest, into any, ours func() bool) error {
	m.Metadata.ResourceVersion = staleVersion
	noted, repeated := noteRepeats(ctx)
	err := c.ApplyManifest(noted, t, m, into)
	if !errors.Is(err, ErrConflict) {
		return err
	}
	if *repeated && c.Read(ctx, t, into) == nil && ours() {
		return nil
	}
	return ErrExists
}

// encode writes JSON that also survives the YAML parser, which reads apply bodies.
func encode(v any) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	// Escaping < would push a large object over the limit of a request.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for _, r := range plain.String() {
		if r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes(), nil
}

var errNotAnObject = errors.New("the answer is not the Kubernetes object asked for; check that the address is the API server's")

func decode(body []byte, into any) error {
	var head struct{ Kind string }
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if json.Unmarshal(body, &head) != nil || head.Kind == "" || decoder.Decode(into) != nil {
		return errNotAnObject
	}
	return nil
}
