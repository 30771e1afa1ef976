package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

const (
	applicationName = typeName + "_application"
	// unsyncedKey is in the private state after a failed wait, so that the next apply waits again.
	unsyncedKey = "unsynced"
)

type applicationResource struct {
	configured
	addressed
}

func (*applicationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = applicationName
}

func (r *applicationResource) load(ctx context.Context, diags *diag.Diagnostics, from getter) (*applicationModel, argocd.Managed) {
	m := &applicationModel{}
	decodePlain(ctx, diags, from, m)
	return m, argocd.Managed{Client: r.kube, Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

func (*applicationResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var m applicationModel
	if !decodePlain(ctx, &resp.Diagnostics, req.Config, &m) {
		return
	}
	d, err := m.definition()
	if err == nil && known(req.Config.Raw, "delivery") {
		err = d.Check()
	}
	_, _, metadataErr := metadata(m.Labels, m.Annotations)
	failed(&resp.Diagnostics, "Invalid Application", cmp.Or(err, metadataErr))
}

func (r *applicationResource) content(ctx context.Context, diags *diag.Diagnostics, m *applicationModel) (c argocd.Content, err error) {
	d, err := m.definition()
	if err != nil {
		return c, err
	}
	if c.Labels, c.Annotations, err = metadata(m.Labels, m.Annotations); err != nil {
		return c, err
	}
	var warnings []string
	c.Spec, warnings, err = d.Spec(ctx, r.resolver)
	warn(diags, "Inexact number", warnings)
	return c, err
}

// ModifyPlan finds what the configuration cannot show: drift, and new content in a native source.
func (r *applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("namespace"), planNamespace(ctx, req, resp, r.argocdNamespace))...)
	m, app := r.load(ctx, diags, req.Plan)
	if diags.HasError() || !req.Config.Raw.IsFullyKnown() {
		return
	}
	content, err := r.content(ctx, diags, m)
	var live *argocd.Live
	if err == nil && !m.Revision.IsUnknown() {
		live, err = app.Get(ctx)
	}
	if !errors.Is(err, errUnknown) && failed(diags, "Cannot plan the Application", err) {
		return
	}
	unsynced, d := req.Private.GetKey(ctx, unsyncedKey)
	diags.Append(d...)
	if live != nil && unsynced == nil {
		fields := live.Differences(content)
		if len(fields) == 0 {
			return
		}
		diags.AddWarning("The Application will be rewritten", fmt.Sprintf("%s differs from the configuration and its sources at: %s.", app, strings.Join(fields, ", ")))
	}
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("revision"), types.StringUnknown())...)
}

func (r *applicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.write(ctx, &resp.Diagnostics, req.Plan, argocd.Managed.Create, &resp.State, resp.Identity, resp.Private)
}

func (r *applicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.write(ctx, &resp.Diagnostics, req.Plan, argocd.Managed.Apply, &resp.State, resp.Identity, resp.Private)
}

func (r *applicationResource) write(ctx context.Context, diags *diag.Diagnostics, plan tfsdk.Plan,
	write func(argocd.Managed, context.Context, argocd.Content) (*argocd.Live, error),
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState,
) {
	const summary = "Cannot write the Application"
	m, app := r.load(ctx, diags, plan)
	content, err := r.content(ctx, diags, m)
	if failed(diags, summary, err) {
		return
	}
	live, err := write(app, ctx, content)
	if failed(diags, summary, withImportHint(err, applicationName, m.String())) {
		return
	}
	state.Raw = plan.Raw
	diags.Append(state.SetAttribute(ctx, path.Root("revision"), revisionOf(string(live.Metadata.UID), live.Metadata.ResourceVersion))...)
	diags.Append(identity.Set(ctx, m.address)...)

	var unsynced []byte
	if m.Wait {
		ctx, cancel := context.WithTimeout(ctx, m.timeout())
		defer cancel()
		if failed(diags, "The Application did not sync", app.Wait(ctx)) {
			unsynced = []byte("true")
		}
	}
	diags.Append(private.SetKey(ctx, unsyncedKey, unsynced)...)
}

func (r *applicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	m, app := r.load(ctx, &resp.Diagnostics, req.State)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, m.address)...)
	live, err := app.Get(ctx)
	if !errors.Is(err, errUnknown) && !failed(&resp.Diagnostics, "Cannot read the Application", err) && live == nil {
		resp.State.RemoveResource(ctx)
	}
}

func (r *applicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	m, app := r.load(ctx, &resp.Diagnostics, req.State)
	ctx, cancel := context.WithTimeout(ctx, m.timeout())
	defer cancel()
	failed(&resp.Diagnostics, "Cannot delete the Application", app.Delete(ctx, m.DeleteWorkloads))
}

func (r *applicationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	a := importedAddress(ctx, diags, req, r.argocdNamespace)
	diags.Append(resp.State.SetAttribute(ctx, path.Root("namespace"), a.Namespace)...)
	diags.Append(resp.State.SetAttribute(ctx, path.Root("name"), a.Name)...)
	diags.Append(resp.Identity.Set(ctx, a)...)
}
