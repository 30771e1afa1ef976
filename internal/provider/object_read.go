package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

func (r *objectResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	m := r.load(ctx, diags, req.State)
	diags.Append(resp.Identity.Set(ctx, m.address)...)
	live, err := r.kube.Get(ctx, r.id(m))
	switch {
	case errors.Is(err, errUnknown):
	case errors.Is(err, kube.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case !failed(diags, "Cannot read the "+string(r.kind), err):
		r.refresh(ctx, m, live)
		// A run that died after its write left the old revision, and what follows ref has yet to see the change.
		l, appliedAt := loadLedger(ctx, diags, req.Private), live.AppliedAt()
		if l.AppliedAt != "" && appliedAt != "" && l.AppliedAt != appliedAt {
			r.setRevision(m, revisionOf(live.UID, live.ResourceVersion))
			l.AppliedAt = appliedAt
			l.save(ctx, diags, resp.Private)
		}
		diags.Append(resp.State.Set(ctx, modelObject(ctx, r.attributes(m)))...)
	}
}

// refresh brings what m declares up to date, and takes in nothing else.
// Of a Secret it copies no content.
func (r *objectResource) refresh(ctx context.Context, m *objectModel, live *kube.Object) {
	secret := r.kind == kube.Secret
	if !m.Values.IsNull() && !m.Values.IsUnderlyingValueNull() {
		text, found := live.Data[m.Key.ValueString()]
		var drifted bool
		if m.Values, drifted = refreshDocument(ctx, m.Values, text); !found || drifted && secret {
			m.Values = withheldDocument
		}
	}
	m.Data = refreshMap(m.Data, live.Data, secret)
	m.Labels = refreshMap(m.Labels, live.Labels, false)
	m.Annotations = refreshMap(m.Annotations, live.Annotations, false)
	if projects := slices.Compact(slices.Sorted(slices.Values(argocd.Projects(live)))); !slices.Equal(projects, m.projects()) {
		elements := make([]attr.Value, len(projects))
		for i, project := range projects {
			elements[i] = types.StringValue(project)
		}
		m.Projects = types.SetValueMust(types.StringType, elements)
	}
	m.Type = types.StringValue(live.Type)
	m.RefreshPending = types.BoolValue(r.autoRefresh && argocd.Owed(live) || argocd.Deleting(live))
}
