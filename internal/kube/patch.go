package kube

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// PatchOperation is a step of a JSON patch.
type PatchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// PatchVersion applies a JSON patch to one version of the target, and decodes the result into into.
// If the target has another version, it reads that one into into and fails with ErrConflict.
func (c *Client) PatchVersion(ctx context.Context, t Target, version string, patch []PatchOperation, into metav1.Object) error {
	guard := PatchOperation{Op: "replace", Path: "/metadata/resourceVersion", Value: version}
	err := c.Patch(ctx, t, types.JSONPatchType, append([]PatchOperation{guard}, patch...), into)
	// A path that the other version lacks is refused as invalid, and so is what an admission policy denies.
	if !errors.Is(err, ErrConflict) && !apierrors.IsInvalid(err) {
		return err
	}
	if err := c.Read(ctx, t, into); err != nil {
		return err
	}
	if into.GetResourceVersion() != version {
		return ErrConflict
	}
	return err
}

// RetryOnConflict repeats attempt while it fails with ErrConflict. It tries
// longer than client-go's default, since a syncing Application changes all the time.
func RetryOnConflict(attempt func() error) error {
	backoff := wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 0.5}
	return retry.OnError(backoff, func(err error) bool { return errors.Is(err, ErrConflict) }, attempt)
}

// TakeTurn is RetryOnConflict for an object that many write at once. This client's own attempts run one at a time.
// Each conflict means that another writer has got through, so it goes on for minutes.
func (c *Client) TakeTurn(ctx context.Context, id ID, attempt func() error) error {
	stored, _ := c.turns.LoadOrStore(id, &sync.Mutex{})
	turn, _ := stored.(*sync.Mutex)
	turn.Lock()
	defer turn.Unlock()
	deadline := time.Now().Add(10 * time.Minute)
	for {
		if err := RetryOnConflict(attempt); !errors.Is(err, ErrConflict) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// GuessTarget addresses an object by the usual plural of its kind, without asking the cluster.
func GuessTarget(group, version, kind, namespace, name string) Target {
	resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
	return Target{Resource: resource, Namespace: namespace, Name: name}
}
