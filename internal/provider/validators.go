package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

var (
	replaces    = []planmodifier.String{stringplanmodifier.RequiresReplace()}
	positive    = []validator.Int64{int64validator.Between(1, 24*60*60)}
	noNullItems = []validator.List{listvalidator.NoNullValues()}
)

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
