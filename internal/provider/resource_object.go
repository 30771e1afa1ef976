package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// objectResource is helmbridge_config_map or helmbridge_secret.
type objectResource struct {
	configured
	addressed
	kind kube.Kind
}

func (r *objectResource) name() string { return typeName + "_" + r.grammarKey() }

func (r *objectResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.name()
}

func (r *objectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	plan := r.planned(ctx, diags, req.Config, req.Plan)
	written, next := r.publish(ctx, diags, plan, history{}, r.kube.Create)
	if written != nil {
		// An error would taint the object, and replacing it is worse than a late refresh.
		r.settle(ctx, diags, plan, written, true)
		r.save(ctx, diags, plan, &resp.State, resp.Identity)
		next.save(ctx, diags, resp.Private)
	}
}

func (r *objectResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	plan := r.planned(ctx, diags, req.Config, req.Plan)
	h := history{state: *r.load(ctx, diags, req.State), ledger: loadLedger(ctx, diags, req.Private)}
	previous := kube.Fields{
		Keys:        h.ledger.Keys,
		Labels:      slices.Collect(maps.Keys(h.state.Labels.Elements())),
		Annotations: slices.AppendSeq(argocd.Marks(), maps.Keys(h.state.Annotations.Elements())),
	}
	written, next := r.publish(ctx, diags, plan, h, func(ctx context.Context, want *kube.Object) (*kube.Object, error) {
		return r.kube.Apply(ctx, want, previous)
	})
	if written != nil {
		r.settle(ctx, diags, plan, written, false)
		r.save(ctx, diags, plan, &resp.State, resp.Identity)
		next.save(ctx, diags, resp.Private)
	}
}

// planned is the plan with the write-only values. The rest of the configuration
// must not be used, since at apply it comes without regard to ignore_changes.
func (r *objectResource) planned(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config, plan tfsdk.Plan) *objectModel {
	m := r.load(ctx, diags, plan)
	if r.kind == kube.Secret {
		configured := r.load(ctx, diags, config)
		m.ValuesWO, m.DataWO = configured.ValuesWO, configured.DataWO
	}
	return m
}

// publish builds the object and writes it. It returns nil after an error.
func (r *objectResource) publish(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, h history,
	write func(context.Context, *kube.Object) (*kube.Object, error),
) (*kube.Object, ledger) {
	summary := "Cannot publish the " + string(r.kind)
	labels, annotations, metadataErr := metadata(plan.Labels, plan.Annotations)
	d, err := plan.declared()
	if err == nil && !h.state.Name.IsNull() && plan.needsLive(d) {
		h.live, err = r.live(ctx, plan)
	}
	if failed(diags, summary, cmp.Or(metadataErr, err)) {
		return nil, ledger{}
	}
	c, next, err := r.desired(ctx, plan, d, h)
	if err == nil && c.partial {
		err = errUnknown
	}
	if failed(diags, summary, err) {
		return nil, ledger{}
	}
	want := &kube.Object{ID: r.id(plan), Type: plan.Type.ValueString(), Labels: labels, Annotations: annotations, Data: c.data}
	if projects := plan.projects(); len(projects) > 0 {
		want.Annotations[argocd.ProjectsAnnotation] = strings.Join(projects, ",")
	}
	if r.autoRefresh && r.mayOweRefresh(plan, &h.state) {
		argocd.Owe(want)
	}
	written, err := write(ctx, want)
	if errors.Is(err, kube.ErrNoNamespace) {
		if !plan.CreateNamespace.ValueBool() {
			err = fmt.Errorf("%w. Create it, or set create_namespace = true", err)
		} else if err = r.kube.CreateNamespace(ctx, want.Namespace); err == nil {
			written, err = write(ctx, want)
		}
	}
	if failed(diags, summary, withImportHint(err, r.name(), plan.String())) {
		return nil, ledger{}
	}
	if plan.Revision.IsUnknown() {
		r.setRevision(plan, revisionOf(written.UID, written.ResourceVersion))
	}
	next.AppliedAt = written.AppliedAt()
	return written, next
}

func (r *objectResource) settle(ctx context.Context, diags *diag.Diagnostics, plan *objectModel, written *kube.Object, lenient bool) {
	var err error
	if argocd.Owed(written) {
		err = r.refresher.Settle(ctx, written)
	}
	plan.RefreshPending = types.BoolValue(err != nil)
	reportRefresh(diags, err, lenient, written.String()+" is written, and the next apply tries the refresh again.")
}

func (r *objectResource) save(ctx context.Context, diags *diag.Diagnostics, m *objectModel, state *tfsdk.State, identity *tfsdk.ResourceIdentity) {
	m.ValuesWO, m.DataWO = types.DynamicNull(), mapValue(nil)
	diags.Append(state.Set(ctx, modelObject(ctx, r.attributes(m)))...)
	diags.Append(identity.Set(ctx, m.address)...)
}

func (r *objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	state := r.load(ctx, diags, req.State)
	if r.autoRefresh && (len(state.projects()) > 0 || state.RefreshPending.ValueBool()) {
		reportRefresh(diags, r.refresher.Withdraw(ctx, r.id(state)), false,
			fmt.Sprintf("Applications that refer to %s keep their manifests until they are hard-refreshed.", r.id(state)))
	}
	if !diags.HasError() {
		failed(diags, "Cannot delete the "+string(r.kind), r.kube.Delete(ctx, r.id(state)))
	}
}
