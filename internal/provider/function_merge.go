package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// mergeFunction is provider::helmbridge::merge.
type mergeFunction struct{}

func (mergeFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "merge"
}

func (mergeFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Merges values as `helm -f a -f b` does",
		MarkdownDescription: "Merges objects and YAML texts as `helm -f a -f b` does: later ones win, maps merge, lists replace, and a `null` inside stays, " +
			"to delete the chart's default. An unknown value leaves only its own key unknown. The result is sensitive only if an argument is.",
		// A null argument is refused, since OpenTofu would skip the call for it and give a wrong result.
		VariadicParameter: function.DynamicParameter{
			Name:                "values",
			AllowUnknownValues:  true,
			MarkdownDescription: "Each an object, YAML text, or a list of these. In a list, `null` stands for nothing.",
		},
		Return: function.DynamicReturn{},
	}
}

func (mergeFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var arguments []types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &arguments)
	if resp.Error != nil {
		return
	}
	var merged any = values.Tree{}
	for i, argument := range arguments {
		layers, err := mergeArgument(ctx, fmt.Sprintf("argument %d", i+1), argument)
		if err != nil {
			resp.Error = function.NewFuncError(err.Error())
			return
		}
		for _, layer := range layers {
			merged = mergePartial(merged, layer)
		}
	}
	resp.Error = resp.Result.Set(ctx, types.DynamicValue(toHCL(ctx, merged)))
}

// mergeArgument returns the trees in an argument, with source.Unknown for one that is not known.
func mergeArgument(ctx context.Context, name string, argument types.Dynamic) ([]any, error) {
	g, err := orderedList(name, argument)
	if err != nil {
		return nil, err
	}
	items, isList := g.value.([]any)
	if !isList {
		items = []any{g.value}
	}
	var layers []any
	for _, item := range items {
		switch d, err := newDocument(name, types.DynamicValue(toHCL(ctx, item))); {
		case err != nil:
			return nil, err
		case d.tree != nil:
			layers = append(layers, d.tree)
		case d.partial:
			layers = append(layers, source.Unknown{})
		case d.set:
			return nil, fmt.Errorf("%s is encrypted, or is not a map of values. To decrypt a file, use helmbridge_values; "+
				"to keep its ciphertext, as in a SopsSecret, pass it through yamldecode", name)
		}
	}
	return layers, nil
}

// mergePartial is values.Merge, but a map over an unknown value stays unknown, since that may turn out to be a map too.
func mergePartial(under, over any) any {
	below, wasMap := under.(values.Tree)
	above, isMap := over.(values.Tree)
	switch {
	case isMap && under == source.Unknown{}:
		return under
	case !isMap || !wasMap:
		return over
	}
	for key, item := range above {
		below[key] = mergePartial(below[key], item)
	}
	return below
}
