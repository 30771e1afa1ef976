package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// getter is a configuration, a plan or a state.
type getter interface {
	Get(ctx context.Context, target any) diag.Diagnostics
}

// known reports whether the attributes at the dotted paths are known through and through.
func known(raw tftypes.Value, paths ...string) bool {
	for _, path := range paths {
		v := raw
		for name := range strings.SplitSeq(path, ".") {
			var attributes map[string]tftypes.Value
			if v.IsKnown() && !v.IsNull() && v.As(&attributes) == nil {
				v = attributes[name]
			}
		}
		if !v.IsFullyKnown() {
			return false
		}
	}
	return true
}

// goValue is an HCL value in the types of a values.Tree, with source.Unknown for its unknown parts.
type goValue struct {
	value   any
	partial bool
}

func toGo(v attr.Value) (goValue, error) {
	var g goValue
	var err error
	g.value, err = g.convert(v)
	return g, err
}

func (g *goValue) convert(v attr.Value) (any, error) {
	if v.IsUnknown() {
		g.partial = true
		return source.Unknown{}, nil
	}
	if v.IsNull() {
		return nil, nil
	}
	switch v := v.(type) {
	case types.Dynamic:
		return g.convert(v.UnderlyingValue())
	case types.String:
		return v.ValueString(), nil
	case types.Bool:
		return v.ValueBool(), nil
	case types.Int64:
		return json.Number(v.String()), nil
	case types.Number:
		if f, _ := v.ValueBigFloat().Float64(); math.IsInf(f, 0) {
			return nil, errors.New("a number is too large for Helm to read. Give it as a string")
		}
		return json.Number(v.ValueBigFloat().Text('f', -1)), nil
	case types.Object:
		return g.convertMap(v.Attributes())
	case types.Map:
		return g.convertMap(v.Elements())
	case interface{ Elements() []attr.Value }:
		list := []any{}
		for _, element := range v.Elements() {
			item, err := g.convert(element)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	default:
		return nil, fmt.Errorf("unexpected type %T", v)
	}
}

func (g *goValue) convertMap(elements map[string]attr.Value) (tree values.Tree, err error) {
	tree = make(values.Tree, len(elements))
	for key, element := range elements {
		if tree[key], err = g.convert(element); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// toHCL gives a value the types that its literal would have.
func toHCL(ctx context.Context, v any) attr.Value {
	switch v := v.(type) {
	case string:
		return types.StringValue(v)
	case bool:
		return types.BoolValue(v)
	case json.Number:
		const precision = 512 // Terraform's
		f, _ := new(big.Float).SetPrec(precision).SetString(string(v))
		return types.NumberValue(f)
	case []any:
		elements := make([]attr.Value, len(v))
		for i, item := range v {
			elements[i] = toHCL(ctx, item)
		}
		return tupleOf(ctx, elements)
	case values.Tree:
		attributes := make(map[string]attr.Value, len(v))
		for key, item := range v {
			attributes[key] = toHCL(ctx, item)
		}
		return objectOf(ctx, attributes)
	case source.Unknown:
		return types.DynamicUnknown()
	default:
		return types.DynamicNull()
	}
}

func tupleOf(ctx context.Context, elements []attr.Value) attr.Value {
	elementTypes := make([]attr.Type, len(elements))
	for i, element := range elements {
		elementTypes[i] = element.Type(ctx)
	}
	return types.TupleValueMust(elementTypes, elements)
}

func objectOf(ctx context.Context, attributes map[string]attr.Value) attr.Value {
	attributeTypes := make(map[string]attr.Type, len(attributes))
	for key, attribute := range attributes {
		attributeTypes[key] = attribute.Type(ctx)
	}
	return types.ObjectValueMust(attributeTypes, attributes)
}

// stringMap returns the known elements of a map of strings.
func stringMap(name string, m types.Map) (elements map[string]string, partial bool, err error) {
	elements, partial = map[string]string{}, m.IsUnknown()
	for key, element := range m.Elements() {
		s, _ := element.(types.String)
		switch {
		case s.IsUnknown():
			partial = true
		case s.IsNull():
			return nil, false, fmt.Errorf("%s[%q] is null. Leave the key out, or give it a string", name, key)
		default:
			elements[key] = s.ValueString()
		}
	}
	return elements, partial, nil
}

// mapValue is null for no elements.
func mapValue(elements map[string]string) types.Map {
	if len(elements) == 0 {
		return types.MapNull(types.StringType)
	}
	converted := make(map[string]attr.Value, len(elements))
	for key, text := range elements {
		converted[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, converted)
}
