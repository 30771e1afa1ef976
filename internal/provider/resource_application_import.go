package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ImportState reads the arguments back from the Application, so that Terraform can generate its configuration.
func (r *applicationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	a := importedAddress(ctx, diags, req, r.argocdNamespace)
	if diags.HasError() {
		return
	}
	diags.Append(resp.Identity.Set(ctx, a)...)
	importedKey.save(ctx, diags, resp.Private, true)
	arguments := map[string]attr.Value{"namespace": a.Namespace, "name": a.Name}
	app := application.Managed{Client: r.kube, Namespace: a.Namespace.ValueString(), Name: a.Name.ValueString()}
	// Read, which follows, reports an Application that is missing or cannot be read.
	if live, _ := app.Get(ctx); live != nil {
		arguments["revision"] = revisionOf(string(live.Metadata.UID), live.Metadata.ResourceVersion)
		if err := addArguments(ctx, arguments, live); err != nil {
			diags.AddWarning("No configuration can be generated for "+app.String(), fmt.Sprintf(
				"%s cannot hold it as it is: %v. A configuration that you write yourself replaces its source.", applicationName, err))
		}
	}
	for name, value := range arguments {
		diags.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
}

// addArguments leaves out each argument that has its default.
func addArguments(ctx context.Context, arguments map[string]attr.Value, live *application.Live) error {
	d, err := live.Definition()
	if err != nil {
		return err
	}
	sources, sourcesErr := source.Encode(d.Sources)
	patches, patchesErr := patch.Encode(d.Patches)
	if err := cmp.Or(sourcesErr, patchesErr); err != nil {
		return err
	}
	for name, text := range map[string][]byte{sourcesName: sources, "patches": patches} {
		if docs, _ := values.Documents(text); len(docs) == 1 && !reflect.DeepEqual(docs[0], []any{}) {
			arguments[name] = types.DynamicValue(toHCL(ctx, docs[0]))
		}
	}
	for name, text := range map[string]string{
		"project": d.Project, "repository": d.Repository, "chart": d.Chart, "path": d.Path, "version": d.Version,
		"release_name": d.ReleaseName, "kube_version": d.KubeVersion,
	} {
		arguments[name] = textOrNull(text)
	}
	for name, on := range map[string]bool{"skip_crds": d.SkipCRDs, "skip_tests": d.SkipTests, "skip_schema_validation": d.SkipSchemaValidation} {
		if on {
			arguments[name] = types.BoolValue(true)
		}
	}
	for name, list := range map[string][]string{"api_versions": d.APIVersions, "extra_manifests": d.ExtraManifests} {
		arguments[name], _ = types.ListValueFrom(ctx, types.StringType, list)
	}
	arguments["destination"] = objectOf(ctx, map[string]attr.Value{
		"server": textOrNull(d.Destination.Server), "name": textOrNull(d.Destination.Name), "namespace": textOrNull(d.Destination.Namespace),
	})
	arguments["delivery"] = types.StringValue("plugin")
	if d.Native {
		arguments["delivery"] = types.StringValue("native")
	}
	if d.HelmVersion != 0 {
		arguments["helm_version"] = types.StringValue(d.HelmVersion.String())
	}
	if len(d.Extra) > 0 {
		arguments["spec"] = types.DynamicValue(toHCL(ctx, d.Extra))
	}
	// Those of an Application that others wrote stay whatever the configuration says.
	if live.Managed() {
		annotations := maps.Clone(live.Metadata.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool {
			return strings.HasPrefix(key, protocol.AnnotationPrefix) || key == argocd.RefreshAnnotation
		})
		arguments["labels"] = mapValue(live.Metadata.Labels)
		arguments["annotations"] = mapValue(annotations)
	}
	return nil
}

func textOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// warnOfAdoption says what the plan cannot show of the first write after an import.
func warnOfAdoption(diags *diag.Diagnostics, app application.Managed, live *application.Live, content application.Content) {
	var sentences []string
	if removed := live.Removed(content); len(removed) > 0 {
		sentences = append(sentences, "Removed, because they would override the configuration: "+strings.Join(removed, ", ")+".")
	}
	if kept := live.Kept(content); len(kept) > 0 {
		sentences = append(sentences, "Kept as they are, though the configuration does not set them: "+strings.Join(kept, ", ")+".")
	}
	warn(diags, app.String()+" has fields that the configuration lacks", sentences)
}
