package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// preview previews the Application's own change, together with those to the objects that it names.
func (r *applicationResource) preview(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	// The objects that it depends on then need not warn that it still uses them.
	if req.Plan.Raw.IsNull() && r.clients != nil {
		m, app := r.load(ctx, &resp.Diagnostics, req.State)
		r.previews.DeleteApplication(app.Namespace+"/"+app.Name, m.DeleteWorkloads.ValueBool())
	}
	if req.Plan.Raw.IsNull() || !r.previews.On() || r.clusterUnknown || resp.Diagnostics.HasError() || resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	m, app := r.load(ctx, &resp.Diagnostics, resp.Plan)
	if m.Name.IsUnknown() || m.Namespace.IsUnknown() {
		return
	}
	key := app.Namespace + "/" + app.Name
	if _, err := r.definition(m); err != nil {
		tellPreview(&resp.Diagnostics, r.previews.Cannot(app.String(), key, err))
		return
	}
	tellPreview(&resp.Diagnostics, r.previews.Edit(ctx, key, m.arguments)...)
}
