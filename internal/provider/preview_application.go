package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// preview previews the Application's own change, together with those to the objects that it names.
func (r *applicationResource) preview(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !r.previews.On() || r.clusterUnknown || resp.Diagnostics.HasError() || resp.Plan.Raw.Equal(req.State.Raw) {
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
