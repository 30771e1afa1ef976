package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// marks are the annotations that a write must remove unless it sets them.
var marks = []string{argocd.ProjectsAnnotation, protocol.PendingAnnotation, protocol.RequestAnnotation, publish.RestoredKeysAnnotation}

// published is a write that has succeeded.
type published struct {
	object    *kube.Object
	ledger    publish.Ledger
	change    verdict.Change
	deletions preview.Deletions
}

// rewrite reads the object into h.live and calls attempt, and does both again while another writer comes between.
func (r *objectResource) rewrite(ctx context.Context, m *objectModel, h *history, attempt func() error) error {
	// A creation fails by itself if the object exists, so it reads first only where it has something to check.
	skipRead := !h.exists() && !m.Shared.ValueBool() && len(m.projects()) == 0
	return r.kube.TakeTurn(ctx, r.id(m), func() (err error) {
		if !skipRead {
			if h.live, err = r.live(ctx, m); err != nil {
				return err
			}
		}
		skipRead = false
		return attempt()
	})
}

// publish builds the object and writes it.
func (r *objectResource) publish(ctx context.Context, plan *objectModel, h *history) (p published, err error) {
	d, err := plan.declared()
	if err != nil {
		return p, err
	}
	if !h.exists() && plan.Shared.ValueBool() {
		h.ledger.Manager = kube.NewManager()
	}
	var before *kube.Object
	err = r.rewrite(ctx, plan, h, func() error {
		h.takeOver(plan, d)
		// Where an answer was lost, a further attempt finds its own write.
		if before == nil && h.live.UID != "" && !h.handedOver {
			before = new(h.live)
		}
		p, err = r.tryPublish(ctx, plan, d, *h)
		return err
	})
	if err != nil {
		return p, err
	}
	p.change = plan.change(before, p.object, h.ledger.Keys, p.ledger.Keys)
	if plan.Revision.IsUnknown() {
		r.setRevision(plan, revisionOf(p.object.UID, p.object.ResourceVersion))
	}
	return p, nil
}

func (r *objectResource) tryPublish(ctx context.Context, plan *objectModel, d *declaration, h history) (published, error) {
	write, err := r.planWrite(ctx, plan, d, h)
	if err == nil && write.Partial {
		err = errUnknown
	}
	if err != nil {
		return published{}, err
	}
	if err := checkSharing(plan, write, h); err != nil {
		return published{}, err
	}
	want, err := r.object(plan, write)
	if err != nil {
		return published{}, err
	}
	if plan.Revision.IsUnknown() {
		if err := r.checkCovered(ctx, want, h); err != nil {
			return published{}, err
		}
	}
	// The plan leaves it unknown exactly if Applications could see a difference.
	r.prepareDelivery(ctx, want, h, plan.RefreshPending.IsUnknown())
	p, err := r.commit(ctx, want, write, h, plan.DeleteApplications.ValueBool())
	if !errors.Is(err, kube.ErrNoNamespace) {
		return p, err
	}
	if !plan.CreateNamespace.ValueBool() {
		return p, fmt.Errorf("%w. Create it, or set create_namespace = true", err)
	}
	if err := r.kube.CreateNamespace(ctx, want.Namespace); err != nil {
		return p, err
	}
	return r.commit(ctx, want, write, h, plan.DeleteApplications.ValueBool())
}

// commit is the only way by which content reaches the cluster. It checks which Applications the write deletes, writes want,
// and removes what this resource wrote before and want lacks. It fails with kube.ErrConflict unless the object is still h.live.
func (r *objectResource) commit(ctx context.Context, want *kube.Object, write publish.Write, h history, deleteApplications bool) (p published, err error) {
	manager := write.Owner.Manager
	previous := write.Owner.Removable(kube.Fields{
		Keys:        h.ledger.Keys,
		Labels:      slices.Collect(maps.Keys(h.state.Labels.Elements())),
		Annotations: slices.Concat(marks, publish.AnnotationsOf(manager), slices.Collect(maps.Keys(h.state.Annotations.Elements()))),
	})
	if p.deletions, err = r.checkWrite(ctx, want, write.Owner, h, deleteApplications); err != nil {
		return p, err
	}
	if h.live.UID == "" {
		p.object, err = r.kube.Create(ctx, want)
	} else {
		want.UID, want.ResourceVersion = h.live.UID, h.live.ResourceVersion
		p.object, err = r.kube.Apply(ctx, want, previous)
	}
	if errors.Is(err, kube.ErrExists) {
		return p, kube.ErrConflict
	} else if err != nil {
		return p, err
	}
	p.ledger = write.Ledger
	p.ledger.AppliedAt = p.object.AppliedAt(manager)
	return p, nil
}
