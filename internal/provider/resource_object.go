package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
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
	r.write(ctx, diags, r.planned(ctx, diags, req.Config, req.Plan), r.history(ctx, diags, req.State, req.Private), &resp.State, resp.Identity, resp.Private)
}

func (r *objectResource) write(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, h history,
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState,
) {
	creates := !h.exists()
	p, err := r.publish(ctx, plan, &h)
	if failed(diags, "Cannot publish the "+string(r.kind), withImportHint(err, r.name(), plan.String())) {
		return
	}
	earlier := deliveryKey.load(ctx, diags, private)
	p.change = earlier.including(p.change)
	report := r.deliver(ctx, diags, private, plan, h, p)
	switch {
	case creates && diags.HasError():
		explainTaint(diags, p.object.ID)
	case plan.Atomic.ValueBool() && hasFailed(report):
		p.ledger = r.rollBack(ctx, diags, private, plan, h, p, earlier)
	}
	r.save(ctx, diags, plan, state, identity)
	ledgerKey.save(ctx, diags, private, p.ledger)
}

// history leaves the live object unread.
func (r *objectResource) history(ctx context.Context, diags *diag.Diagnostics, state tfsdk.State, private privateState) history {
	return history{state: *r.load(ctx, diags, state), ledger: ledgerKey.load(ctx, diags, private)}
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

func (r *objectResource) save(ctx context.Context, diags *diag.Diagnostics, m *objectModel, state *tfsdk.State, identity *tfsdk.ResourceIdentity) {
	m.ValuesWO = types.DynamicNull()
	m.DataWO = mapValue(nil)
	m.BinaryDataWO = mapValue(nil)
	diags.Append(state.Set(ctx, modelObject(ctx, r.attributes(m)))...)
	diags.Append(identity.Set(ctx, modelObject(ctx, &m.address))...)
}
