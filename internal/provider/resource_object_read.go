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
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

func (r *objectResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	m := r.load(ctx, diags, req.State)
	diags.Append(resp.Identity.Set(ctx, modelObject(ctx, &m.address))...)
	live, err := r.kube.Get(ctx, r.id(m))
	switch {
	case errors.Is(err, errUnknown):
	case errors.Is(err, kube.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case !failed(diags, "Cannot read the "+string(r.kind), err):
		l := ledgerKey.load(ctx, diags, req.Private)
		owner := publish.OwnerOf(*live, l, l.Keys)
		r.refresh(ctx, m, live, l)
		m.refreshGrant(live, owner)
		m.RefreshPending = types.BoolValue(r.autoRefresh && (protocol.Pending(live) || deliveryKey.load(ctx, diags, resp.Private) != nil))
		// A run that died after its write left the old revision, and what follows ref has yet to see the change.
		appliedAt := live.AppliedAt(owner.Manager)
		if l.AppliedAt != "" && appliedAt != "" && l.AppliedAt != appliedAt {
			r.setRevision(m, revisionOf(live.UID, live.ResourceVersion))
			l.AppliedAt = appliedAt
			ledgerKey.save(ctx, diags, resp.Private, l)
		}
		diags.Append(resp.State.Set(ctx, modelObject(ctx, r.attributes(m)))...)
	}
}

// refresh brings what m declares up to date, and takes in nothing else.
// Of a Secret it copies no content.
func (r *objectResource) refresh(ctx context.Context, m *objectModel, live *kube.Object, l publish.Ledger) {
	secret := r.kind == kube.Secret
	if !m.Values.IsNull() && !m.Values.IsUnderlyingValueNull() {
		text, found := live.Data[m.Key.ValueString()]
		var drifted bool
		m.Values, drifted = refreshDocument(ctx, m.Values, text)
		if !found || drifted && secret {
			m.Values = withheldDocument
		}
	}
	m.Data = refreshMap(withoutChangedLiterals(m.Data, live, l.Literal), live.Data, secret)
	m.BinaryData = refreshBinaryMap(m.BinaryData, live.Data, secret)
	m.Labels = refreshMap(m.Labels, live.Labels, false)
	m.Annotations = refreshMap(m.Annotations, live.Annotations, false)
	m.Type = types.StringValue(live.Type)
}

func (m *objectModel) refreshGrant(live *kube.Object, owner publish.Owner) {
	projects := grantedProjects(live)
	leftToOthers := len(m.projects()) == 0 && owner.SharesAnnotation(argocd.ProjectsAnnotation)
	if leftToOthers || slices.Equal(projects, m.projects()) {
		return
	}
	elements := make([]attr.Value, len(projects))
	for i, project := range projects {
		elements[i] = types.StringValue(project)
	}
	m.Projects = types.SetValueMust(types.StringType, elements)
}

func grantedProjects(live *kube.Object) []string {
	return slices.Compact(slices.Sorted(slices.Values(argocd.Projects(live))))
}
