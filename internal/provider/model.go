package provider

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// modelFields finds the fields of a struct of attr.Values by their tags. The framework's own
// conversion compiles a regular expression for each field each time, a sixth of our work in a plan.
func modelFields(model any) map[string]reflect.Value {
	v := reflect.ValueOf(model).Elem()
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name := field.Tag.Get("tfsdk"); name != "" {
			fields[name] = v.FieldByIndex(field.Index)
		}
	}
	return fields
}

// getModel fills the fields that the model has, and returns all the attributes.
func getModel(ctx context.Context, diags *diag.Diagnostics, from getter, model any) types.Object {
	var object types.Object
	diags.Append(from.Get(ctx, &object)...)
	attributes := object.Attributes()
	for name, field := range modelFields(model) {
		if value, found := attributes[name]; found {
			field.Set(reflect.ValueOf(value))
		}
	}
	return object
}

// modelObject is the model as a value for the Set of a plan or a state.
func modelObject(ctx context.Context, model any) attr.Value {
	attributes := map[string]attr.Value{}
	for name, field := range modelFields(model) {
		attributes[name], _ = reflect.TypeAssert[attr.Value](field)
	}
	return objectOf(ctx, attributes)
}
