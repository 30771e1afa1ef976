package provider

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
)

// renderAttributes are those that helmbridge_template and helmbridge_application share. notes adds to the description of some.
func renderAttributes(notes map[string]string) map[string]schema.Attribute {
	doc := func(name, text string) string { return strings.TrimSpace(text + " " + notes[name]) }
	return map[string]schema.Attribute{
		"helm_version": optionalText(doc("helm_version", "The Helm that renders: `3` or `4`. Defaults to the provider's `helm_version`."),
			checked(checkHelmVersion)...),
		"kube_version":           optionalText(doc("kube_version", "The Kubernetes version that the chart sees.")),
		"api_versions":           optionalList(doc("api_versions", "Additions to Helm's own `.Capabilities.APIVersions`."), listvalidator.NoNullValues()),
		"skip_tests":             optionalFlag("Leave out test hooks."),
		"skip_schema_validation": optionalFlag("Do not check the values against `values.schema.json`."),
		"extra_manifests": optionalList(doc("extra_manifests", "Plain Kubernetes objects in YAML, appended to the output. They are not templates."),
			listvalidator.NoNullValues()),
		"patches": schema.DynamicAttribute{Optional: true, MarkdownDescription: doc("patches",
			"kustomize's list of `{ patch, target }`, applied to the output: strategic merge or JSON 6902, as text or as a structure. See the guide \"Charts\".")},
	}
}

func checkHelmVersion(text string) error {
	_, err := chart.ParseHelmVersion(text)
	return err
}

// helmVersionOf is zero for a version that is not set. The schema has refused an invalid one.
func helmVersionOf(argument types.String) chart.HelmVersion {
	version, _ := chart.ParseHelmVersion(argument.ValueString())
	return version
}

// decodePatches gives none while a part of the list is unknown.
func decodePatches(attribute types.Dynamic) ([]patch.Patch, error) {
	list, err := orderedList("patches", attribute)
	if err != nil || list.partial {
		return nil, err
	}
	return patch.Decode("patches", list.value)
}

// helmVersionOr returns version or, if that is zero, the provider's default.
func (c *clients) helmVersionOr(version chart.HelmVersion) (chart.HelmVersion, error) {
	if version == 0 && c.helmVersion.IsUnknown() {
		return 0, errUnknown
	}
	return cmp.Or(version, helmVersionOf(c.helmVersion)), nil
}
