package controller

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// applicationSet is an ApplicationSet without its spec, and how far its delivery has come.
type applicationSet struct {
	*argocd.ApplicationSet
	references []argocd.Reference
	delivery.SetState
	failure string
}

func (c *controller) summarizeSet(raw json.RawMessage, _ bool) *applicationSet {
	whole := &argocd.ApplicationSet{}
	_ = json.Unmarshal(raw, whole)
	set := &applicationSet{ApplicationSet: &argocd.ApplicationSet{Status: whole.Status}}
	set.Namespace, set.Name, set.ResourceVersion = whole.Namespace, whole.Name, whole.ResourceVersion
	set.Annotations = map[string]string{argocd.SetRefreshAnnotation: whole.Annotations[argocd.SetRefreshAnnotation]}
	if whole.DeletionTimestamp == nil && c.Scope.Covers(whole.Namespace) {
		set.references = slices.DeleteFunc(c.Scope.SetReferences(whole), func(r argocd.Reference) bool { return !r.TakesChanges() })
	}
	return set
}

// putSet keeps only the sets that read an object.
func (c *controller) putSet(latest *applicationSet) {
	known := c.sets[latest.Key()]
	switch {
	case len(latest.references) == 0:
		c.removeSet(latest)
	case known == nil || !reflect.DeepEqual(known.references, latest.references):
		c.sets[latest.Key()] = latest
		c.saved = nil
		// Argo CD may still have the commit of an earlier reader cached.
		if c.started.Load() {
			latest.Phase = delivery.Due
		}
	// The answer to a patch of ours can overtake the watch.
	case kube.Newer(latest.ResourceVersion, known.ResourceVersion):
		known.ApplicationSet = latest.ApplicationSet
	}
}

func (c *controller) removeSet(last *applicationSet) {
	if c.sets[last.Key()] != nil {
		delete(c.sets, last.Key())
		c.saved = nil
	}
}

// tellSets also refreshes a failing set for an apply that waits again.
func (c *controller) tellSets(w write) {
	for _, set := range c.sets {
		retried := w.request == protocol.Deliver && (set.Failure() != nil || set.failure != "")
		if slices.ContainsFunc(set.references, func(r argocd.Reference) bool { return r.ID == w.next.id && (w.changes(r) || retried) }) {
			set.SetState = delivery.SetState{Phase: delivery.Settling}
			set.failure = ""
			c.settle()
		}
	}
}

func (p pass) reconcileSet(ctx context.Context, set *applicationSet) {
	action, next := delivery.NextForSet(set.SetState, set.ApplicationSet, p.now, p.quietAt.IsZero())
	if action != delivery.Refresh {
		set.SetState = next
		return
	}
	switch latest, err := set.Refresh(ctx, p.Cluster); {
	case err == nil:
		set.ResourceVersion, set.Annotations, set.Status = latest.ResourceVersion, latest.Annotations, latest.Status
		set.SetState = next
		set.failure = ""
	case ctx.Err() == nil && !errors.Is(err, kube.ErrConflict) && !errors.Is(err, kube.ErrNotFound):
		set.failure = err.Error()
		set.NotBefore = p.now.Add(sweepPause)
		p.Monitor.Refreshed("failed")
		p.Log.Error("cannot refresh an ApplicationSet, and will try again", "applicationSet", set.Key(), "error", err)
	}
}
