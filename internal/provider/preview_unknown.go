package provider

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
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

// plannedSources decodes a values_sources attribute with placeholders for its unknown values.
func plannedSources(attribute types.Dynamic, old values.Tree) ([]source.Source, error) {
	list, listErr := orderedList(sourcesName, attribute)
	sources, _, err := preview.PlannedSources(list.value, old)
	return sources, cmp.Or(listErr, err)
}

// resolvePlanned returns the text that a Secret's sources will come to, with placeholders, or else an unknown value.
func (c *clients) resolvePlanned(ctx context.Context, attribute types.Dynamic, old values.Tree) types.Dynamic {
	sources, err := plannedSources(attribute, old)
	if err != nil {
		return types.DynamicUnknown()
	}
	if resolved, err := c.previews.Resolve(ctx, sources, c.previews.ChangesTo(ctx, sources, nil)); err == nil {
		return types.DynamicValue(toHCL(ctx, resolved))
	}
	return types.DynamicUnknown()
}
