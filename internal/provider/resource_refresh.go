package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// owedKey holds the objects of a pending refresh in the private state, as they may leave the list meanwhile.
const owedKey = "owed"

type refreshResource struct{ configured }

type refreshModel struct {
	Sources types.Dynamic `tfsdk:"values_sources"`
	Pending types.Bool    `tfsdk:"refresh_pending"`
}

func (*refreshResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName + "_refresh"
}

func (*refreshResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Delivers changes to several objects as one: it refreshes the Applications that refer to them once, after all are written. " +
			"Use it with `refresh = false` in the provider's `argocd` argument. Destroying it does nothing.",
		Attributes: map[string]schema.Attribute{
			sourcesName:       schema.DynamicAttribute{Required: true, MarkdownDescription: "The `ref` of each object."},
			"refresh_pending": schema.BoolAttribute{Computed: true, MarkdownDescription: "True while a change has not reached Argo CD. The next apply tries again."},
		},
	}
}

func (*refreshResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var m refreshModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	_, err := m.objects("")
	failed(&resp.Diagnostics, "Invalid values source", err)
}

func (m refreshModel) objects(namespace string) ([]kube.ID, error) {
	sources, partial, err := decodeSources(m.Sources)
	var ids []kube.ID
	for _, s := range sources {
		if s.Object != nil {
			ids = append(ids, s.Object.ID(namespace))
		} else if !partial {
			return nil, fmt.Errorf("%s is no ConfigMap or Secret, so no Application can refer to it. List the ref of each object", s.Position)
		}
	}
	return ids, err
}

func (*refreshResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan refreshModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); plan.Pending.ValueBool() {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("refresh_pending"), types.BoolUnknown())...)
	}
}

func (r *refreshResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.refresh(ctx, &resp.Diagnostics, &resp.State, resp.Private, req.Plan)
}

func (r *refreshResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	// An object that left the list may have been deleted.
	r.refresh(ctx, &resp.Diagnostics, &resp.State, resp.Private, req.State, req.Plan)
}

// refresh covers the objects of all versions, and saves the last.
func (r *refreshResource) refresh(ctx context.Context, diags *diag.Diagnostics, state *tfsdk.State, private privateState, versions ...getter) {
	var (
		m   refreshModel
		all []kube.ID
	)
	owed, d := private.GetKey(ctx, owedKey)
	if diags.Append(d...); owed != nil && failed(diags, "Invalid private state", json.Unmarshal(owed, &all)) {
		return
	}
	for _, version := range versions {
		diags.Append(version.Get(ctx, &m)...)
		ids, err := m.objects(r.resolver.Namespace)
		if failed(diags, "Invalid values source", err) {
			return
		}
		all = append(all, slices.DeleteFunc(ids, func(id kube.ID) bool { return slices.Contains(all, id) })...)
	}
	err := r.refresher.Refresh(ctx, all...)
	if reportRefresh(diags, err, false, "The next apply tries again."); !diags.HasError() {
		m.Pending = types.BoolValue(err != nil)
		if owed = nil; err != nil {
			owed, _ = json.Marshal(all)
		}
		diags.Append(state.Set(ctx, m)...)
		diags.Append(private.SetKey(ctx, owedKey, owed)...)
	}
}

// A refresh leaves nothing in the cluster to read or delete.

func (*refreshResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (*refreshResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
