package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

// objectResource is helmbridge_config_map or helmbridge_secret.
type objectResource struct {
	configured
	addressed
	kind kube.Kind
}

func (r *objectResource) name() string { return typeName + "_" + r.grammarKey() }

func (r *objectResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.name()
}

func (r *objectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.write(ctx, &resp.Diagnostics, r.planned(ctx, &resp.Diagnostics, req.Config, req.Plan), history{}, &resp.State, resp.Identity, resp.Private)
}

func (r *objectResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	if h, err := r.history(ctx, diags, req.State, req.Private); !failed(diags, "Cannot publish the "+string(r.kind), err) {
		r.write(ctx, diags, r.planned(ctx, diags, req.Config, req.Plan), h, &resp.State, resp.Identity, resp.Private)
	}
}

func (r *objectResource) write(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, h history,
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState,
) {
	written, ledger, err := r.publish(ctx, plan, h)
	if !failed(diags, "Cannot publish the "+string(r.kind), withImportHint(err, r.name(), plan.String())) {
		r.deliver(ctx, diags, plan, h, written, private)
		r.save(ctx, diags, plan, state, identity)
		ledgerKey.save(ctx, diags, private, ledger)
	}
}

func (r *objectResource) history(ctx context.Context, diags *diag.Diagnostics, state tfsdk.State, private privateState) (h history, err error) {
	h.state = *r.load(ctx, diags, state)
	h.ledger = ledgerKey.load(ctx, diags, private)
	h.live, err = r.live(ctx, &h.state)
	return h, err
}

// planned is the plan with the write-only values. The rest of the configuration
// must not be used, since at apply it comes without regard to ignore_changes.
func (r *objectResource) planned(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config, plan tfsdk.Plan) *objectModel {
	m := r.load(ctx, diags, plan)
	if r.kind == kube.Secret {
		configured := r.load(ctx, diags, config)
		m.ValuesWO = configured.ValuesWO
		m.DataWO = configured.DataWO
		m.BinaryDataWO = configured.BinaryDataWO
	}
	return m
}

// publish builds the object and writes it.
func (r *objectResource) publish(ctx context.Context, plan *objectModel, h history) (*kube.Object, publish.Ledger, error) {
	d, err := plan.declared()
	if err != nil {
		return nil, publish.Ledger{}, err
	}
	write, err := r.planWrite(ctx, plan, d, h)
	if err == nil && write.Partial {
		err = errUnknown
	}
	if err != nil {
		return nil, publish.Ledger{}, err
	}
	want, err := r.object(plan, write)
	if err != nil {
		return nil, publish.Ledger{}, err
	}
	if plan.Revision.IsUnknown() {
		if err := r.checkCovered(ctx, want, h); err != nil {
			return nil, publish.Ledger{}, err
		}
	}
	// The plan leaves it unknown exactly if Applications could see a difference.
	r.prepareDelivery(want, h, plan.RefreshPending.IsUnknown())
	written, err := r.send(ctx, want, write.Owner, h)
	if errors.Is(err, kube.ErrNoNamespace) {
		if !plan.CreateNamespace.ValueBool() {
			err = fmt.Errorf("%w. Create it, or set create_namespace = true", err)
		} else if err = r.kube.CreateNamespace(ctx, want.Namespace); err == nil {
			written, err = r.send(ctx, want, write.Owner, h)
		}
	}
	if err != nil {
		return nil, publish.Ledger{}, err
	}
	if plan.Revision.IsUnknown() {
		r.setRevision(plan, revisionOf(written.UID, written.ResourceVersion))
	}
	write.Ledger.AppliedAt = written.AppliedAt(write.Owner.Manager)
	return written, write.Ledger, nil
}

// send creates or applies want, and removes what this resource wrote before and want lacks.
func (r *objectResource) send(ctx context.Context, want *kube.Object, owner publish.Owner, h history) (*kube.Object, error) {
	if !h.exists() {
		return r.kube.Create(ctx, want)
	}
	return r.kube.Apply(ctx, want, owner.Removable(kube.Fields{
		Keys:        h.ledger.Keys,
		Labels:      slices.Collect(maps.Keys(h.state.Labels.Elements())),
		Annotations: slices.AppendSeq(argocd.Marks(), maps.Keys(h.state.Annotations.Elements())),
	}))
}

func (r *objectResource) save(ctx context.Context, diags *diag.Diagnostics, m *objectModel, state *tfsdk.State, identity *tfsdk.ResourceIdentity) {
	m.ValuesWO = types.DynamicNull()
	m.DataWO = mapValue(nil)
	m.BinaryDataWO = mapValue(nil)
	diags.Append(state.Set(ctx, modelObject(ctx, r.attributes(m)))...)
	diags.Append(identity.Set(ctx, modelObject(ctx, &m.address))...)
}

func (r *objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	h, err := r.history(ctx, diags, req.State, req.Private)
	if failed(diags, "Cannot delete the "+string(r.kind), err) {
		return
	}
	// Whoever destroys an import has taken the object for their own.
	h.ledger.Imported = false
	if failed(diags, "Cannot replace the "+string(r.kind), checkReplacement(ctx, diags, resp.Private, &h)) {
		return
	}
	if owner := publish.OwnerOf(h.live, h.ledger, nil); owner.Shared() {
		r.leave(ctx, diags, owner, h)
		return
	}
	if !failed(diags, "Cannot delete the "+string(r.kind), r.kube.Delete(ctx, r.id(&h.state))) {
		r.deliverRemoval(ctx, diags, h, nil)
	}
}

// leave takes this resource's fields out of an object that another configuration still uses.
func (r *objectResource) leave(ctx context.Context, diags *diag.Diagnostics, owner publish.Owner, h history) {
	want := &kube.Object{ID: h.live.ID, Type: h.live.Type, Annotations: map[string]string{}, Manager: owner.Manager}
	r.prepareDelivery(want, h, true)
	written, err := r.send(ctx, want, owner, h)
	if failed(diags, "Cannot delete the "+string(r.kind), err) {
		return
	}
	diags.AddWarning(want.String()+" stays", fmt.Sprintf(
		"Another configuration wrote its keys %s, so only the keys of this one were removed.", strings.Join(owner.Others.Keys, ", ")))
	r.deliverRemoval(ctx, diags, h, written)
}
