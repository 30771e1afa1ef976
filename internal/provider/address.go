package provider

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// address is the identity of a namespaced object.
type address struct {
	Namespace types.String `tfsdk:"namespace"`
	Name      types.String `tfsdk:"name"`
}

func (a address) String() string { return a.Namespace.ValueString() + "/" + a.Name.ValueString() }

// addressed gives a resource an address as its identity.
type addressed struct{}

func (addressed) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"namespace": identityschema.StringAttribute{OptionalForImport: true, Description: "The namespace; the provider's default if left out."},
		"name":      identityschema.StringAttribute{RequiredForImport: true, Description: "The name."},
	}}
}

// importedAddress reads an import's identity, or its id: namespace/name or name.
func importedAddress(ctx context.Context, diags *diag.Diagnostics, req resource.ImportStateRequest, fallback types.String) address {
	var a address
	if req.ID == "" && req.Identity != nil {
		diags.Append(req.Identity.Get(ctx, &a)...)
	} else if namespace, name, found := strings.Cut(req.ID, "/"); found {
		a = address{types.StringValue(namespace), types.StringValue(name)}
	} else {
		a.Name = types.StringValue(req.ID)
	}
	if a.Namespace.IsNull() {
		a.Namespace = fallback
	}
	if err := cmp.Or(kube.CheckNamespace(a.Namespace.ValueString()), kube.CheckName(a.Name.ValueString())); err != nil {
		failed(diags, "Cannot import", fmt.Errorf("the id is namespace/name, or a name alone: %w", err))
	}
	return a
}

// planNamespace applies the provider's default, whose change replaces the resource like any other move.
func planNamespace(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, fallback types.String) types.String {
	at := path.Root("namespace")
	var namespace, prior types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, at, &namespace)...)
	if namespace.IsNull() {
		namespace = fallback
	}
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.GetAttribute(ctx, at, &prior)...)
		if !prior.Equal(namespace) {
			resp.RequiresReplace.Append(at)
		}
	}
	return namespace
}

// revisionOf names one write. It says nothing of the content.
func revisionOf(uid, resourceVersion string) types.String {
	return types.StringValue(fmt.Sprintf("%.8s-%s", uid, resourceVersion))
}
