package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// preview previews the Application's own change, together with those to the objects that it names.
func (r *applicationResource) preview(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !r.previews.on() || r.clusterUnknown || resp.Diagnostics.HasError() || resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	m, app := r.load(ctx, &resp.Diagnostics, resp.Plan)
	if m.Name.IsUnknown() || m.Namespace.IsUnknown() {
		return
	}
	var edit *preview.Edit
	_, err := r.definition(m)
	if err == nil {
		edit, err = r.previews.PlanEdit(ctx, m.arguments, func(sources, earlier []source.Source) ([]preview.Change, error) {
			return r.previews.changesTo(ctx, sources, earlier), nil
		})
	}
	if err != nil {
		r.previews.cannot(&resp.Diagnostics, app.String(), app.Namespace+"/"+app.Name, err)
	} else if edit != nil {
		report := preview.Report{Outcomes: []preview.Outcome{r.previews.Application(ctx, r.previews.scope, edit)}}
		r.previews.report(&resp.Diagnostics, app.String()+" "+report.Outcomes[0].Summary(), report, "Correct the Application or its values.")
	}
}
