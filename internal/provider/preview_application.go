package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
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
	err := preview.ErrNotKnownYet
	if knownExcept(req.Config.Raw, preview.NotRendered) {
		err = r.previewKnown(ctx, &resp.Diagnostics, m)
	}
	if err != nil {
		r.previews.cannot(&resp.Diagnostics, app.String(), app.Namespace+"/"+app.Name, err)
	}
}

func knownExcept(config tftypes.Value, names []string) bool {
	var attributes map[string]tftypes.Value
	if config.As(&attributes) != nil {
		return false
	}
	for name, attribute := range attributes {
		if !attribute.IsFullyKnown() && !slices.Contains(names, name) {
			return false
		}
	}
	return true
}

func (r *applicationResource) previewKnown(ctx context.Context, diags *diag.Diagnostics, m *applicationModel) error {
	edit, err := r.previews.NewEdit(ctx, m.Namespace.ValueString(), m.Name.ValueString())
	if err != nil {
		return err
	}
	oldSources, oldValues := edit.OldValues()
	m.Sources, edit.Placeholders = fillSources(ctx, m.Sources, oldValues)
	if _, partial, err := decodeSources(m.Sources); err != nil || partial {
		return preview.ErrNotKnownYet
	}
	d, err := r.definition(m)
	if err != nil {
		return err
	}
	alters, err := r.previews.Define(ctx, edit, d, r.previews.changesTo(ctx, d.Sources, oldSources))
	if alters {
		report := preview.Report{Outcomes: []preview.Outcome{r.previews.Application(ctx, r.previews.scope, edit)}}
		r.previews.report(diags, edit.Next.String()+" "+report.Outcomes[0].Summary(), report, "Correct the Application or its values.")
	}
	return err
}
