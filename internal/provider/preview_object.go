package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// previewWrite previews a write that changes what readers get, and warns of what it takes from them.
func (r *objectResource) previewWrite(ctx context.Context, diags *diag.Diagnostics, config, plan *objectModel, h history, write publish.Write) {
	if h.exists() && r.id(plan) != r.id(&h.state) {
		r.previewDeletion(ctx, diags, h, true)
		h = history{}
	}
	if plan.Name.IsUnknown() || plan.Namespace.IsUnknown() || r.clusterUnknown && !h.exists() {
		return
	}
	if !r.previews.On() && len(plan.projects())+len(h.state.projects())+len(argocd.Projects(&h.live)) == 0 {
		return
	}
	if h.live.UID == "" {
		var err error
		if h.live, err = r.live(ctx, plan); err != nil {
			r.warnOfNoPreview(diags, plan, err)
			return
		}
	}
	change := r.plannedChange(ctx, config, plan, h, write)
	tellPreview(diags, r.previews.Write(ctx, change)...)
	if change.Granted() {
		r.warnOfPredictions(ctx, diags, plan, change)
	}
}

func (r *objectResource) warnOfNoPreview(diags *diag.Diagnostics, plan *objectModel, err error) {
	if r.previews.On() && !plan.Projects.IsNull() {
		tellPreview(diags, r.previews.Cannot(r.id(plan).String(), "", err))
	}
}

func (r *objectResource) plannedChange(ctx context.Context, config, plan *objectModel, h history, write publish.Write) preview.Change {
	knowledge := preview.Known
	if write.Partial {
		write, knowledge = r.writeWithPlaceholders(ctx, config, h, write)
	}
	projects := plan.projects()
	if plan.Projects.IsUnknown() {
		projects = []string{""}
	}
	change := preview.NewChange(r.id(plan), &h.live)
	writer := h.writer(write.Owner)
	writer.Entry = plan.Shared.ValueBool()
	change.Write(writer, write.Data, projects, knowledge)
	return change
}

func (h history) writer(owner publish.Owner) preview.Writer {
	return preview.Writer{Owner: owner, Keys: h.ledger.Keys, Granted: len(h.state.projects()) > 0, Entry: h.state.Shared.ValueBool()}
}

// writeWithPlaceholders plans a partial write again, from a configuration whose unknown values are filled in.
func (r *objectResource) writeWithPlaceholders(ctx context.Context, config *objectModel, h history, partial publish.Write) (publish.Write, preview.Knowledge) {
	old, _ := values.Parse(h.live.Data[config.key()])
	filled := *config
	filled.Values = fillDocument(ctx, config.Values, old)
	filled.ValuesWO = fillDocument(ctx, config.ValuesWO, old)
	filled.Data = fillMap(config.Data, preview.Placeholder)
	filled.DataWO = fillMap(config.DataWO, preview.Placeholder)
	filled.BinaryData = fillMap(config.BinaryData, encodedPlaceholder)
	filled.BinaryDataWO = fillMap(config.BinaryDataWO, encodedPlaceholder)
	if !config.Sources.IsNull() {
		filled.Sources = types.DynamicNull()
		filled.ValuesWO = r.resolvePlanned(ctx, config.Sources, old)
	}
	d, err := filled.declared()
	if err != nil {
		return partial, preview.AfterUnknown
	}
	write, err := r.planWrite(ctx, &filled, d, h)
	if err != nil || write.Partial {
		return partial, preview.AfterUnknown
	}
	return write, preview.WithPlaceholders
}

// planDeletion is the part of ModifyPlan for an object that goes.
func (r *objectResource) planDeletion(ctx context.Context, diags *diag.Diagnostics, req resource.ModifyPlanRequest) {
	if r.clusterUnknown || req.State.Raw.IsNull() {
		return
	}
	r.previewDeletion(ctx, diags, history{state: *r.load(ctx, diags, req.State), ledger: ledgerKey.load(ctx, diags, req.Private)}, false)
}

func (r *objectResource) previewDeletion(ctx context.Context, diags *diag.Diagnostics, h history, renamed bool) {
	live, err := r.live(ctx, &h.state)
	if err != nil || live.UID == "" {
		return
	}
	h.ledger.Imported = false
	change := preview.NewChange(live.ID, &live)
	change.Remove(h.writer(publish.OwnerOf(live, h.ledger, nil)), !renamed)
	tellPreview(diags, r.previews.Remove(ctx, change)...)
}
