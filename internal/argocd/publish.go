package argocd

import (
	"context"
	"errors"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// owedAnnotation is written together with a change and removed after the
// refresh, so that a run that dies in between leaves a trace for the next.
const (
	owedAnnotation = AnnotationPrefix + "refresh-owed"
	owedChange     = "change"
	// owedDeletion also makes the plugin treat the object as gone.
	owedDeletion = "deletion"
)

// Owe marks o, before it is written, as owing a refresh.
func Owe(o *kube.Object) { o.Annotations[owedAnnotation] = owedChange }

// Owed reports whether the last change to o, or its deletion, is unfinished.
func Owed(o *kube.Object) bool { return o.Annotations[owedAnnotation] != "" }

// Deleting reports whether a deletion of o was begun and not finished.
func Deleting(o *kube.Object) bool { return o.Annotations[owedAnnotation] == owedDeletion }

// Marks lists the annotations that a write must remove unless it sets them.
func Marks() []string { return []string{ProjectsAnnotation, owedAnnotation} }

// Settle makes the refresh that a written object owes, and removes its mark.
func (r *Refresher) Settle(ctx context.Context, written *kube.Object) error {
	if err := r.Refresh(ctx, written.ID); err != nil {
		return err
	}
	_, err := r.Client.Annotate(ctx, written.ID, owedAnnotation, nil, written.ResourceVersion)
	// After a later write the mark is that writer's to remove.
	if errors.Is(err, kube.ErrConflict) || errors.Is(err, kube.ErrNotFound) {
		return nil
	}
	return err
}

// Withdraw hides an object from the plugin and refreshes its Applications. The
// caller deletes it afterwards: once it is gone, nothing could record an owed refresh.
func (r *Refresher) Withdraw(ctx context.Context, id kube.ID) error {
	_, err := r.Client.Annotate(ctx, id, owedAnnotation, new(owedDeletion), "")
	if err != nil && !errors.Is(err, kube.ErrNotFound) {
		return err
	}
	return r.Refresh(ctx, id)
}
