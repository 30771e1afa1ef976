package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

func (r *objectResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := r.load(ctx, &resp.Diagnostics, req.Config)
	labels, annotations, err := metadata(config.Labels, config.Annotations)
	if failed(&resp.Diagnostics, "Invalid metadata", err) {
		return
	}
	if labels["app.kubernetes.io/instance"]+labels["argocd.argoproj.io/instance"]+annotations["argocd.argoproj.io/tracking-id"] != "" {
		resp.Diagnostics.AddWarning("Argo CD may prune this object",
			"It has an instance label or a tracking id, by which Argo CD recognises an Application's own objects. Remove it.")
	}
	_, err = config.declared()
	failed(&resp.Diagnostics, r.invalid(config), err)
}

func (r *objectResource) invalid(m *objectModel) string {
	return strings.TrimSpace(fmt.Sprintf("Invalid content for %s %s", r.kind, m.Name.ValueString()))
}

func (r *objectResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		r.planDeletion(ctx, &resp.Diagnostics, req)
		if !req.State.Raw.IsNull() {
			h := r.history(ctx, &resp.Diagnostics, req.State, req.Private)
			r.checkPlan(ctx, &resp.Diagnostics, nil, &h.state, h, nil)
		}
		return
	}
	diags := &resp.Diagnostics
	config := r.load(ctx, diags, req.Config)
	plan := r.load(ctx, diags, req.Plan)
	plan.Namespace = planNamespace(ctx, req, resp, r.valuesNamespace)
	var h history
	if !req.State.Raw.IsNull() {
		h = r.history(ctx, diags, req.State, req.Private)
	} else {
		successorKey.save(ctx, diags, resp.Private, plan.asSuccessor())
	}
	if failed(diags, "Invalid arguments", r.checkDelivery(plan)) {
		return
	}
	write, err := r.planContent(ctx, diags, config, &h, !req.Plan.Raw.Equal(req.State.Raw))
	if failed(diags, r.invalid(config), err) {
		return
	}
	revision := h.state.Revision
	// Another key or grant changes what a reader of ref gets.
	regranted := plan.Projects.IsUnknown() || !slices.Equal(plan.projects(), h.state.projects())
	if write.Changes || regranted || !plan.Key.Equal(h.state.Key) {
		revision = types.StringUnknown()
	}
	if revision.IsUnknown() || r.id(plan) != r.id(&h.state) {
		r.previewWrite(ctx, diags, config, plan, h, write)
	}
	if h.exists() && r.id(plan) != r.id(&h.state) {
		r.checkPlan(ctx, diags, nil, &h.state, h, nil)
	} else if revision.IsUnknown() {
		r.checkPlan(ctx, diags, config, plan, h, &write)
	}
	r.setRevision(plan, revision)
	plan.RefreshPending = types.BoolValue(false)
	// With refresh = false a write leaves nothing pending, so the plan need not show that it might.
	if mayNeedRefresh(plan, h) && (r.autoRefresh || h.state.RefreshPending.ValueBool()) {
		plan.RefreshPending = types.BoolUnknown()
	}
	diags.Append(resp.Plan.Set(ctx, modelObject(ctx, r.attributes(plan)))...)
}

// mayNeedRefresh reports whether Applications could see a difference after this write.
func mayNeedRefresh(plan *objectModel, h history) bool {
	// The live grant may be that of another configuration that shares the object.
	granted := plan.Projects.IsUnknown() || len(plan.projects())+len(h.state.projects())+len(argocd.Projects(&h.live)) > 0
	return granted && plan.Revision.IsUnknown() || h.state.RefreshPending.ValueBool()
}

// planContent counts as a change whatever cannot be told before the apply. It fills in h.live where it needs it.
func (r *objectResource) planContent(ctx context.Context, diags *diag.Diagnostics, config *objectModel, h *history, edited bool) (publish.Write, error) {
	d, err := config.declared()
	if err != nil {
		return publish.Write{}, err
	}
	if !d.NeedsLive() && !d.Stored.Partial && config.Values.IsNull() && config.Data.IsNull() && config.BinaryData.IsNull() {
		return publish.Write{}, errors.New("there is nothing to publish. Set values or data or, on a Secret, values_wo, data_wo or values_sources. " +
			"For an empty object, set data = {}")
	}
	// It may be another cluster by then, and whatever reads ref has to wait for it.
	if h.exists() && r.clusterUnknown {
		return publish.Write{Content: publish.Content{Partial: true}, Changes: true}, nil
	}
	if h.exists() && (d.NeedsLive() || edited) {
		h.live, err = r.live(ctx, &h.state)
		// An edit alone needs it only to learn who shares the object, which the apply checks again.
		if err != nil && d.NeedsLive() {
			return publish.Write{}, err
		}
	}
	write, err := r.planWrite(ctx, config, d, *h)
	warnOfValues(diags, string(r.kind)+" "+config.Name.ValueString(), d.warnings)
	if err == nil && write.Changes {
		_, err = r.object(config, write)
	}
	if err != nil || write.Partial {
		return write, err
	}
	if !h.exists() {
		// A replacement that fails at the apply would leave no Secret at all.
		return write, kube.CheckType(config.Type.ValueString(), write.Data)
	}
	r.explainKeys(diags, config.Name.ValueString(), write)
	return write, nil
}

// explainKeys says what the plan cannot show of keys that the state does not hold.
func (r *objectResource) explainKeys(diags *diag.Diagnostics, name string, write publish.Write) {
	if len(write.UnshownRemovals) > 0 && r.kind == kube.Secret {
		diags.AddWarning("Keys will be removed",
			fmt.Sprintf("Secret %s loses the keys %s, which the configuration no longer has.", name, strings.Join(write.UnshownRemovals, ", ")))
	}
	if len(write.Left) > 0 {
		diags.AddWarning(fmt.Sprintf("%s %s is shared", r.kind, name), fmt.Sprintf(
			"Another configuration wrote the keys %s. They stay in the object, as do its labels, annotations and grant; only this state forgets them.",
			strings.Join(write.Left, ", ")))
	}
	if write.DataWOIgnored {
		diags.AddWarning("data_wo is not written",
			fmt.Sprintf("Its keys differ from those in Secret %s, but data_wo_revision is unchanged. Change it to write them.", name))
	}
}

// live returns the object, or an empty one if it does not exist.
func (r *objectResource) live(ctx context.Context, m *objectModel) (kube.Object, error) {
	live, err := r.kube.Get(ctx, r.id(m))
	if errors.Is(err, kube.ErrNotFound) {
		return kube.Object{}, nil
	} else if err != nil {
		return kube.Object{}, err
	}
	return *live, nil
}
