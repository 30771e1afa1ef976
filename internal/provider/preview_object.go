package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const objectHint = "Other objects were taken as they are live. If this change only works together with theirs, " +
	"set refresh = false in the provider's argocd argument and list the refs in a helmbridge_refresh, which previews them together. " +
	"A helmbridge_application that has the refs does so too, with its own change."

// previewWrite previews a write that changes what readers get, and warns of what it takes from them.
func (r *objectResource) previewWrite(ctx context.Context, diags *diag.Diagnostics, config, plan *objectModel, h history, write publish.Write) {
	if h.exists() && r.id(plan) != r.id(&h.state) {
		r.previewDeletion(ctx, diags, h, true)
		h = history{}
	}
	if plan.Name.IsUnknown() || plan.Namespace.IsUnknown() || r.clusterUnknown && !h.exists() {
		return
	}
	if !r.previews.on() && len(plan.projects())+len(h.state.projects())+len(argocd.Projects(&h.live)) == 0 {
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
	r.previews.plan(change)
	r.tellLosses(ctx, diags, change, true)
	granted := len(argocd.Projects(change.After))+len(argocd.Projects(&h.live)) > 0
	if granted {
		r.foresee(ctx, diags, plan, change)
	}
	if r.previews.on() && r.autoRefresh && granted {
		r.previews.objects(ctx, diags, change.ID.String(), objectHint, change)
	}
}

func (r *objectResource) warnOfNoPreview(diags *diag.Diagnostics, plan *objectModel, err error) {
	if r.previews.on() && !plan.Projects.IsNull() {
		r.previews.cannot(diags, r.id(plan).String(), "", err)
	}
}

func (r *objectResource) plannedChange(ctx context.Context, config, plan *objectModel, h history, write publish.Write) preview.Change {
	change := preview.Change{ID: r.id(plan)}
	if h.live.UID != "" {
		change.Before = &h.live
	}
	if write.Partial {
		write, change.Knowledge = r.writeWithPlaceholders(ctx, config, h, write)
	}
	projects := plan.projects()
	undecided := plan.Projects.IsUnknown() || slices.Contains(projects, "")
	// The grant may turn out to have a project that it seems to lack.
	if undecided && change.Knowledge == preview.Known {
		change.Knowledge = preview.WithPlaceholders
	}
	if undecided || len(projects) == 0 && (len(h.state.projects()) == 0 || write.Owner.SharesAnnotation(argocd.ProjectsAnnotation)) {
		projects = append(projects, argocd.Projects(&h.live)...)
	}
	// The keys and the grant of a configuration that shares the object stay.
	change.After = preview.Rewritten(change.ID, h.live.Data, write.Owner.Removable(kube.Fields{Keys: h.ledger.Keys}).Keys, write.Data, projects)
	return change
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
		filled.ValuesWO = r.previews.resolvePlanned(ctx, config.Sources, old)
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

// previewDeletion only ever warns of a plain destroy, which is meant to take the object away. A rename is not.
func (r *objectResource) previewDeletion(ctx context.Context, diags *diag.Diagnostics, h history, renamed bool) {
	live, err := r.live(ctx, &h.state)
	if err != nil || live.UID == "" {
		return
	}
	change := preview.Change{ID: live.ID, Before: &live}
	// An object that another configuration shares only loses the keys of this one.
	h.ledger.Imported = false
	if owner := publish.OwnerOf(live, h.ledger, nil); owner.Shared() {
		change.After = preview.Rewritten(live.ID, live.Data, owner.Removable(kube.Fields{Keys: h.ledger.Keys}).Keys, nil, nil)
		if len(h.state.projects()) == 0 || owner.SharesAnnotation(argocd.ProjectsAnnotation) {
			change.After.Annotations = live.Annotations
		}
	}
	// Only an Application that goes on has manifests to compare.
	losses := r.tellLosses(ctx, diags, change, renamed)
	if r.previews.on() && r.autoRefresh && slices.ContainsFunc(losses, func(l preview.Loss) bool { return l.GoesOn }) {
		report := r.previews.Together(ctx, r.previews.applications(ctx), []preview.Change{change})
		diags.AddWarning("Deleting "+change.ID.String()+" "+report.Summary(), report.Detail())
	}
}

// tellLosses is silent where the Applications cannot be listed.
func (r *objectResource) tellLosses(ctx context.Context, diags *diag.Diagnostics, change preview.Change, enforced bool) []preview.Loss {
	if !change.TakesAway() {
		return nil
	}
	losses := change.Losses(r.previews.applications(ctx))
	var stopping []string
	for _, loss := range losses {
		if enforced && !loss.UpdatedByTerraform {
			stopping = append(stopping, loss.App)
		}
	}
	if len(losses) > 0 {
		summary, detail := change.DescribeLosses(losses)
		r.previews.enforce(diags, summary, detail, "Publish what replaces it first, then change the Applications, and only then take it away.", stopping...)
	}
	return losses
}
