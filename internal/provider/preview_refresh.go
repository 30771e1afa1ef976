package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// preview previews the changes to all the listed objects together.
func (r *refreshResource) preview(ctx context.Context, diags *diag.Diagnostics, req resource.ModifyPlanRequest, plan refreshModel) {
	if !r.previews.On() || r.clusterUnknown || req.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	sources, err := plannedSources(plan.Sources, nil)
	if err != nil {
		diags.AddWarning("A helmbridge_refresh cannot be previewed", "Its list of objects is not known until the apply.")
		return
	}
	var earlier []source.Source
	if !req.State.Raw.IsNull() {
		var prior refreshModel
		diags.Append(req.State.Get(ctx, &prior)...)
		earlier, _, _ = decodeSources(prior.Sources)
	}
	tellPreview(diags, r.previews.Refresh(ctx, sources, earlier)...)
}
