package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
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
		return
	}
	diags := &resp.Diagnostics
	config, plan := r.load(ctx, diags, req.Config), r.load(ctx, diags, req.Plan)
	plan.Namespace = planNamespace(ctx, req, resp, r.valuesNamespace)
	var h history
	if !req.State.Raw.IsNull() {
		h.state, h.ledger = *r.load(ctx, diags, req.State), loadLedger(ctx, diags, req.Private)
	}
	if diags.HasError() {
		return
	}
	changes, err := r.contentChanges(ctx, diags, config, h)
	if failed(diags, r.invalid(config), err) {
		return
	}
	revision := h.state.Revision
	// Another key or grant changes what a reader of ref gets.
	regranted := plan.Projects.IsUnknown() || !slices.Equal(plan.projects(), h.state.projects())
	if changes || regranted || !plan.Key.Equal(h.state.Key) {
		revision = types.StringUnknown()
	}
	r.setRevision(plan, revision)
	if plan.RefreshPending = types.BoolValue(false); r.mayOweRefresh(plan, &h.state) {
		plan.RefreshPending = types.BoolUnknown()
	}
	diags.Append(resp.Plan.Set(ctx, modelObject(ctx, r.attributes(plan)))...)
}

// mayOweRefresh reports whether Applications could see a difference after this write.
func (*objectResource) mayOweRefresh(plan, state *objectModel) bool {
	granted := plan.Projects.IsUnknown() || len(plan.projects())+len(state.projects()) > 0
	return granted && plan.Revision.IsUnknown() || state.RefreshPending.ValueBool()
}

// contentChanges is true also where it cannot be told before the apply.
func (r *objectResource) contentChanges(ctx context.Context, diags *diag.Diagnostics, config *objectModel, h history) (bool, error) {
	d, err := config.declared()
	if err != nil {
		return false, err
	}
	exists, needsLive := !h.state.Name.IsNull(), config.needsLive(d)
	if !needsLive && !d.stored.partial && config.Values.IsNull() && config.Data.IsNull() {
		return false, errors.New("there is nothing to publish. Set values or data or, on a Secret, values_wo, data_wo or values_sources. For an empty object, set data = {}")
	}
	// It may be another cluster by then, and whatever reads ref has to wait for it.
	if exists && r.clusterUnknown {
		return true, nil
	}
	if exists && needsLive {
		if h.live, err = r.live(ctx, &h.state); err != nil {
			return false, err
		}
	}
	want, next, err := r.desired(ctx, config, d, h)
	if warn(diags, "Inexact number", d.inexact); err != nil || want.partial {
		return true, err
	}
	if !exists {
		// A replacement that fails at the apply would leave no Secret at all.
		return true, kube.CheckType(config.Type.ValueString(), want.data)
	}
	// Read has made the state equal to the live object, or marked the difference.
	before, err := h.state.declared()
	if err != nil {
		return true, nil //nolint:nilerr // an outside edit left something invalid, which this plan repairs
	}
	r.explainKeys(diags, config, d, before, h.ledger, next)
	storedDiffers := !maps.EqualFunc(before.stored.data, d.stored.data, bytes.Equal)
	liveDiffers := needsLive && !h.live.Holds(want.data)
	unpinned := renumbered(config.ValuesWORevision, h.state.ValuesWORevision) || renumbered(config.DataWORevision, h.state.DataWORevision)
	return storedDiffers || liveDiffers || unpinned || !slices.Equal(h.ledger.Keys, next.Keys), nil
}

func renumbered(revision, prior types.Int64) bool {
	return !revision.IsNull() && !revision.Equal(prior)
}

// explainKeys says what the plan cannot show of keys that the state does not hold.
func (r *objectResource) explainKeys(diags *diag.Diagnostics, config *objectModel, d, before *declared, prior, next ledger) {
	unshown := slices.DeleteFunc(slices.Clone(prior.Keys), func(key string) bool {
		text, stored := before.stored.data[key]
		return stored && string(text) != withheld || slices.Contains(next.Keys, key)
	})
	if len(unshown) > 0 && r.kind == kube.Secret {
		diags.AddWarning("Keys will be removed", fmt.Sprintf("Secret %s loses the keys %s, which the configuration no longer has.", config.Name.ValueString(), strings.Join(unshown, ", ")))
	}
	if len(d.dataWO.data) > 0 && !d.dataWO.partial && !slices.Equal(d.dataWO.keys(), next.DataWO) {
		diags.AddWarning("data_wo is not written", fmt.Sprintf("Its keys differ from those in Secret %s, but data_wo_revision is unchanged. Change it to write them.", config.Name.ValueString()))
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
