package provider

import (
	"context"
	"encoding/base64"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

var encodedPlaceholder = base64.StdEncoding.EncodeToString([]byte(preview.Placeholder))

// fillDocument puts placeholders into values whose shape is known. old are the values that they replace.
func fillDocument(ctx context.Context, document types.Dynamic, old values.Tree) types.Dynamic {
	g, err := toGo(document)
	if _, isTree := g.value.(values.Tree); err != nil || !isTree || !g.partial {
		return document
	}
	return types.DynamicValue(toHCL(ctx, preview.FillUnknown(g.value, old)))
}

func fillMap(m types.Map, placeholder string) types.Map {
	if m.IsNull() || m.IsUnknown() {
		return m
	}
	elements := m.Elements()
	for key, element := range elements {
		if element.IsUnknown() {
			elements[key] = types.StringValue(placeholder)
		}
	}
	return types.MapValueMust(types.StringType, elements)
}

// fillSources is preview.FillSources for a values_sources attribute. That stays as it is if anything else in it is unknown.
func fillSources(ctx context.Context, attribute types.Dynamic, old values.Tree) (filled types.Dynamic, placeholders bool) {
	g, err := toGo(attribute)
	placeholders = preview.FillSources(g.value, old)
	if err != nil || !g.partial || preview.HasUnknown(g.value) {
		return attribute, false
	}
	return types.DynamicValue(toHCL(ctx, g.value)), placeholders
}

// resolvePlanned returns the text that a Secret's sources will come to, with placeholders, or else an unknown value.
func (p *previews) resolvePlanned(ctx context.Context, attribute types.Dynamic, old values.Tree) types.Dynamic {
	filled, _ := fillSources(ctx, attribute, old)
	sources, partial, err := decodeSources(filled)
	if err != nil || partial {
		return types.DynamicUnknown()
	}
	if resolved := p.Resolve(ctx, sources, p.changesTo(ctx, sources, nil)); resolved != nil {
		return types.DynamicValue(toHCL(ctx, resolved))
	}
	return types.DynamicUnknown()
}
