package provider

import (
	"context"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The framework compiles a regular expression for each field each time it
// converts a struct, which is a tenth of the provider's work in a plan. A model
// whose fields are all attr.Values can go through an object instead.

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

func getModel(ctx context.Context, diags *diag.Diagnostics, from getter, model any) {
	var object types.Object
	diags.Append(from.Get(ctx, &object)...)
	fields := modelFields(model)
	for name, value := range object.Attributes() {
		fields[name].Set(reflect.ValueOf(value))
	}
}

// modelObject is the model as a value for the Set of a plan or a state.
func modelObject(ctx context.Context, model any) types.Object {
	attributes, attributeTypes := map[string]attr.Value{}, map[string]attr.Type{}
	for name, field := range modelFields(model) {
		value, _ := field.Interface().(attr.Value)
		attributes[name], attributeTypes[name] = value, value.Type(ctx)
	}
	return types.ObjectValueMust(attributeTypes, attributes)
}
