package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// query is the one implementation behind a data source and its ephemeral twin.
type query struct {
	name, doc  string
	attributes map[string]schema.Attribute
	// run returns the model with its results filled in.
	run func(ctx context.Context, diags *diag.Diagnostics, c *clients, config tfsdk.Config) any
}

func validateLists(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config) {
	var attribute types.Dynamic
	diags.Append(config.GetAttribute(ctx, path.Root(sourcesName), &attribute)...)
	_, _, err := decodeSources(attribute)
	failed(diags, "Invalid values source", err)
	if _, hasPatches := config.Schema.GetAttributes()["patches"]; hasPatches {
		diags.Append(config.GetAttribute(ctx, path.Root("patches"), &attribute)...)
		_, err = decodePatches(attribute)
		failed(diags, "Invalid patch", err)
	}
}

type dataSource struct {
	query
	clients *clients
}

func (d *dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.name
}

func (d *dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: d.attributes, MarkdownDescription: d.doc +
		"\n\n~> **The results are stored in the state and in plan files, in plain text**, the content of Secrets and decrypted files included. " +
		"The ephemeral resource of the same name stores nothing."}
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.clients, _ = req.ProviderData.(*clients)
}

func (*dataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	validateLists(ctx, &resp.Diagnostics, req.Config)
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	model := d.run(ctx, &resp.Diagnostics, d.clients, req.Config)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

type ephemeralResource struct {
	query
	clients *clients
}

func (e *ephemeralResource) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = e.name
}

func (e *ephemeralResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	// Both kinds of schema take the same attribute interface.
	attributes := make(map[string]ephemeralschema.Attribute, len(e.attributes))
	for name, a := range e.attributes {
		attributes[name] = a
	}
	resp.Schema = ephemeralschema.Schema{Attributes: attributes, MarkdownDescription: e.doc + " Nothing is stored in the state or in plan files."}
}

func (e *ephemeralResource) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	e.clients, _ = req.ProviderData.(*clients)
}

func (*ephemeralResource) ValidateConfig(ctx context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse) {
	validateLists(ctx, &resp.Diagnostics, req.Config)
}

func (e *ephemeralResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	model := e.run(ctx, &resp.Diagnostics, e.clients, req.Config)
	if !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
	}
}
