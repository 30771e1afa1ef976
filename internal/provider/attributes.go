package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

var replaces = []planmodifier.String{stringplanmodifier.RequiresReplace()}

// optionalText and its siblings serve every kind of schema, since all take the same attribute interface.
func optionalText(doc string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, Validators: validators, MarkdownDescription: doc}
}

func optionalSecret(doc string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: doc}
}

func optionalFlag(doc string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: doc}
}

func optionalList(doc string, validators ...validator.List) schema.Attribute {
	return schema.ListAttribute{Optional: true, ElementType: types.StringType, Validators: validators, MarkdownDescription: doc}
}

func optionalSeconds(doc string) schema.Attribute {
	return schema.Int64Attribute{Optional: true, Validators: []validator.Int64{int64validator.Between(1, 24*60*60)}, MarkdownDescription: doc}
}

// checked validates a string that is no secret.
func checked(check func(string) error) []validator.String {
	return []validator.String{stringCheck(check)}
}

type stringCheck func(string) error

func (stringCheck) Description(context.Context) string         { return "" }
func (stringCheck) MarkdownDescription(context.Context) string { return "" }

func (check stringCheck) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if err := check(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid value", err.Error())
	}
}
