package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// preview previews the changes to all the listed objects together.
func (r *refreshResource) preview(ctx context.Context, diags *diag.Diagnostics, req resource.ModifyPlanRequest, plan refreshModel) {
	if !r.previews.on() || r.clusterUnknown || req.Plan.Raw.Equal(req.State.Raw) {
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
	changes := r.previews.changesTo(ctx, sources, earlier)
	if len(changes) == 0 {
		return
	}
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.ID.String()
	}
	subject := fmt.Sprintf("The refresh for %s", argocd.Abridge(names))
	r.previews.objects(ctx, diags, subject, "Correct the objects; until then no Application is refreshed.", changes...)
}
