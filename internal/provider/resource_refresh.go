package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type refreshResource struct{ configured }

type refreshModel struct {
	Sources types.Dynamic `tfsdk:"values_sources"`
	WaitFor types.String  `tfsdk:"wait_for"`
	Timeout types.Int64   `tfsdk:"timeout"`
	Pending types.Bool    `tfsdk:"refresh_pending"`
}

func (*refreshResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName + "_refresh"
}

func (*refreshResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Delivers changes to several objects as one: the Applications that read them render once, after all are written. " +
			"Use it with `refresh = false` in the provider's `argocd` argument. Destroying it does nothing.",
		Attributes: map[string]schema.Attribute{
			sourcesName:       schema.DynamicAttribute{Required: true, MarkdownDescription: "The `ref` of each object."},
			"refresh_pending": schema.BoolAttribute{Computed: true, MarkdownDescription: pendingDoc},
			"timeout":         optionalSeconds(timeoutDoc),
			"wait_for": waitForAttribute("The apply fails unless every consumer of the objects reaches that stage with their new content. " +
				"It does not wait for a `helmbridge_application` that has their `ref`, which needs its own `wait_for`."),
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
		if object := s.Object(); object != nil {
			ids = append(ids, object.ID(namespace))
		} else if !partial {
			return nil, fmt.Errorf("%s is no ConfigMap or Secret, so no Application can refer to it. List the ref of each object", s.Position)
		}
	}
	return ids, err
}

func (r *refreshResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan refreshModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	r.preview(ctx, &resp.Diagnostics, req, plan)
	if plan.Pending.ValueBool() {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("refresh_pending"), types.BoolUnknown())...)
	}
}

func (r *refreshResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan refreshModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	plan.Pending = types.BoolValue(r.deliver(ctx, &resp.Diagnostics, plan, resp.Private))
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
	}
}

func (r *refreshResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan refreshModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	pending := r.deliver(ctx, &resp.Diagnostics, plan, resp.Private)
	plan.Pending = types.BoolValue(pending || resp.Diagnostics.HasError())
	resp.Diagnostics.Append(resp.State.Set(ctx, plan)...)
}

// deliver releases the changes that the server holds back, and awaits their verdicts. It reports whether any is pending.
func (r *refreshResource) deliver(ctx context.Context, diags *diag.Diagnostics, plan refreshModel, private privateState) bool {
	ids, err := plan.objects(r.watcher.Scope.ValuesNamespace)
	if failed(diags, "Invalid values source", err) {
		return true
	}
	pending := deliveryKey.load(ctx, diags, private)
	var changes []verdict.Change
	for _, id := range ids {
		live, err := r.kube.Get(ctx, id)
		if err == nil && (protocol.Held(live) || pending != nil) {
			live, err = r.kube.Annotate(ctx, id, protocol.RequestAnnotation, protocol.Deliver.Annotation())
		}
		if !errors.Is(err, kube.ErrNotFound) && failed(diags, "Cannot deliver the change", err) {
			return true
		}
		change := verdict.NewChange(id, live, live)
		if stored, found := r.heldChanges.Load(id); found {
			written, _ := stored.(verdict.Change)
			change = change.After(written)
		}
		changes = append(changes, pending.including(change))
	}
	results := r.watcher.Await(ctx, waitOf(plan.WaitFor, plan.Timeout), changes...)
	addMessages(diags, results, writtenAndPending)
	return r.recordPending(ctx, diags, private, results, changes...)
}

// A refresh leaves nothing in the cluster to read or delete.

func (*refreshResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (*refreshResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
