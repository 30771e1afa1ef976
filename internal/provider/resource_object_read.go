package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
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
		warnOfLostPins(diags, m, ledgerKey.load(ctx, diags, req.Private), &kube.Object{ID: r.id(m)})
		resp.State.RemoveResource(ctx)
	case !failed(diags, "Cannot read the "+string(r.kind), err):
		l := ledgerKey.load(ctx, diags, req.Private)
		owner := publish.OwnerOf(*live, l, l.Keys)
		warnOfLostPins(diags, m, l, live)
		r.refresh(ctx, m, live, l)
		m.refreshGrant(live, owner)
		if m.takeInRestoredKeys(live, owner, &l) {
			ledgerKey.save(ctx, diags, resp.Private, l)
		}
		awaited := deliveryKey.load(ctx, diags, resp.Private) != nil || deletionsKey.load(ctx, diags, resp.Private) != nil
		m.RefreshPending = types.BoolValue(r.autoRefresh && (hasPendingMark(live, owner.Manager) || awaited))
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
	// An entry answers for its own part of the grant, unless somebody has edited the whole.
	entry, isEntry := publish.Entries(live)[owner.Manager]
	if isEntry && slices.Equal(projects, owner.Grant(entry.Projects)) {
		projects = entry.Projects
	}
	leftToOthers := !isEntry && len(m.projects()) == 0 && owner.SharesAnnotation(argocd.ProjectsAnnotation)
	if leftToOthers || slices.Equal(projects, m.projects()) {
		return
	}
	elements := make([]attr.Value, len(projects))
	for i, project := range projects {
		elements[i] = types.StringValue(project)
	}
	m.Projects = types.SetValueMust(types.StringType, elements)
}

// takeInRestoredKeys adds the keys that a rollback has brought back, so that the plan shows their removal. It reports whether there were any.
func (m *objectModel) takeInRestoredKeys(live *kube.Object, owner publish.Owner, l *publish.Ledger) bool {
	restored := slices.DeleteFunc(publish.Restored(live), func(key string) bool {
		return slices.Contains(l.Keys, key) || slices.Contains(owner.Others.Keys, key)
	})
	for _, key := range restored {
		data, _, _ := stringMap("data", m.Data)
		data[key] = publish.Withheld
		m.Data = mapValue(data)
	}
	l.Keys = slices.Sorted(slices.Values(slices.Concat(l.Keys, restored)))
	return len(restored) > 0
}

// warnOfLostPins tells of pinned content that the cluster has lost. Only Read can: once the Secret is gone, the plan is that of a new one.
func warnOfLostPins(diags *diag.Diagnostics, m *objectModel, l publish.Ledger, live *kube.Object) {
	var pinned []string
	if !m.DataWORevision.IsNull() {
		pinned = slices.Clone(l.DataWO)
	}
	if !m.ValuesWORevision.IsNull() && slices.Contains(l.Keys, m.key()) {
		pinned = append(pinned, m.key())
	}
	if lost := slices.DeleteFunc(pinned, func(key string) bool { return live.Data[key] != nil }); len(lost) > 0 {
		diags.AddWarning(live.String()+" has lost pinned content", fmt.Sprintf("The keys %s are gone from the cluster, and no state holds their content. "+
			"An apply writes them again from the configuration, so a generated password will be a new one, which the database or service does not have. "+
			"Restore the Secret from a backup, or raise the revision here and wherever else the password is written.", strings.Join(lost, ", ")))
	}
}

func grantedProjects(live *kube.Object) []string {
	return slices.Compact(slices.Sorted(slices.Values(argocd.Projects(live))))
}
