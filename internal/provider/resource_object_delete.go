package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

func (r *objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	summary := "Cannot delete the " + string(r.kind)
	next := takeSuccessor(ctx, diags, resp.Private)
	h := r.history(ctx, diags, req.State, req.Private)
	// Whoever destroys an import has taken the object for their own.
	h.ledger.Imported = false
	var err error
	if h.live, err = r.live(ctx, &h.state); failed(diags, summary, err) {
		return
	}
	if next != nil {
		kept, err := r.prepareReplacement(ctx, diags, resp.Private, &h, next)
		if failed(diags, "Cannot replace the "+string(r.kind), err) || kept {
			return
		}
	}
	failed(diags, summary, r.remove(ctx, diags, resp.Private, h))
}

// remove deletes the object, or this resource's part of one that others use.
func (r *objectResource) remove(ctx context.Context, diags *diag.Diagnostics, private privateState, h history) error {
	m := &h.state
	owner := publish.OwnerOf(h.live, h.ledger, nil)
	h.ledger.Manager = owner.Manager
	entry, isEntry := publish.Entries(&h.live)[owner.Manager]
	var p published
	var err error
	if !isEntry && m.DeleteApplications.ValueBool() {
		entry.Projects = argocd.Projects(&h.live)
		if p.deletions, err = r.checkWrite(ctx, &kube.Object{ID: r.id(m), Annotations: h.live.Annotations}, owner, h, true); err != nil {
			return err
		}
	}
	// An ApplicationSet deletes nothing once it cannot read the object, so the grant outlasts the keys.
	if isEntry || len(p.deletions.Certain)+len(p.deletions.Possible) > 0 {
		if p, err = r.withdraw(ctx, h, entry.Projects, isEntry); err != nil {
			return err
		}
		r.deliverRemoval(ctx, diags, p.change)
	}
	if err := r.awaitGenerated(ctx, diags, private, p, timeoutOrDefault(m.Timeout)); err != nil {
		return err
	}
	switch {
	case isEntry:
		return r.rewrite(ctx, m, &h, func() error { return r.releaseEntry(ctx, h) })
	case owner.Shared():
		p, err := r.withdraw(ctx, h, nil, false)
		if err == nil {
			diags.AddWarning(r.id(m).String()+" stays", fmt.Sprintf(
				"Another configuration wrote its keys %s, so only the keys of this one were removed.", strings.Join(owner.Others.Keys, ", ")))
			r.deliverRemoval(ctx, diags, p.change)
		}
		return err
	}
	if err = r.kube.Delete(ctx, r.id(m)); err == nil {
		r.deliverRemoval(ctx, diags, m.change(&h.live, nil))
	}
	return err
}

// withdraw takes this resource's keys, labels and annotations out of the object, and leaves it granted to projects.
func (r *objectResource) withdraw(ctx context.Context, h history, projects []string, asEntry bool) (p published, err error) {
	err = r.rewrite(ctx, &h.state, &h, func() error {
		if h.live.UID == "" {
			return nil
		}
		owner := publish.OwnerOf(h.live, h.ledger, nil)
		want := &kube.Object{ID: h.live.ID, Type: h.live.Type, Annotations: map[string]string{}, Manager: owner.Manager}
		setEntry(want, owner, publish.Entry{Projects: projects}, asEntry)
		r.prepareDelivery(ctx, want, h, true)
		p, err = r.commit(ctx, want, publish.Write{Owner: owner}, h, h.state.DeleteApplications.ValueBool())
		return err
	})
	p.change = h.state.change(&h.live, p.object, h.ledger.Keys)
	return p, err
}

// releaseEntry removes an entry that has no keys left, and deletes the object if nothing else is in it.
func (r *objectResource) releaseEntry(ctx context.Context, h history) error {
	owner := publish.OwnerOf(h.live, h.ledger, nil)
	switch {
	case h.live.UID == "":
		return nil
	case len(h.live.Data)+owner.OtherEntries == 0:
		return r.kube.DeleteVersion(ctx, &h.live)
	}
	annotations := map[string]*string{argocd.ProjectsAnnotation: new(strings.Join(owner.Grant(nil), ","))}
	for _, key := range publish.AnnotationsOf(owner.Manager) {
		annotations[key] = nil
	}
	if err := r.kube.Release(ctx, &h.live, owner.Manager, annotations); !errors.Is(err, kube.ErrNotFound) {
		return err
	}
	return nil
}
