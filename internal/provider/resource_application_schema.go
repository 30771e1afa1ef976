package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

type applicationModel struct {
	address
	Sources         types.Dynamic `tfsdk:"values_sources"`
	Patches         types.Dynamic `tfsdk:"patches"`
	Spec            types.Dynamic `tfsdk:"spec"`
	Labels          types.Map     `tfsdk:"labels"`
	Annotations     types.Map     `tfsdk:"annotations"`
	Wait            types.Bool    `tfsdk:"wait"`
	WaitFor         types.String  `tfsdk:"wait_for"`
	Timeout         types.Int64   `tfsdk:"timeout"`
	DeleteWorkloads types.Bool    `tfsdk:"delete_workloads"`
	Revision        types.String  `tfsdk:"revision"`
	// arguments are these and all others, in the form that a plan's JSON has.
	arguments values.Tree
}

func (*applicationResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "An Argo CD Application whose values come from an ordered list of sources. " +
			"Planning a new one needs neither the CRD nor a reachable cluster, and what Argo CD writes into it is never drift.",
		Attributes: map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Required: true, PlanModifiers: replaces, Validators: checked(kube.CheckName),
				MarkdownDescription: "The Application's name.",
			},
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true, Validators: checked(kube.CheckNamespace),
				MarkdownDescription: "The Application's own namespace; Argo CD's by default.",
			},
			"project": optionalText("The Argo CD project; `default` by default.", checked(kube.CheckName)...),
			"destination": schema.SingleNestedAttribute{Required: true, MarkdownDescription: "Where the workloads go.", Attributes: map[string]schema.Attribute{
				"server": optionalText(
					"The cluster's address. Without `name`, Argo CD's own cluster by default.",
					stringvalidator.ConflictsWith(path.MatchRelative().AtParent().AtName("name")),
				),
				"name":      optionalText("The cluster's name in Argo CD, instead of `server`."),
				"namespace": optionalText("The namespace."),
			}},
			"repository": schema.StringAttribute{Required: true, MarkdownDescription: "The URL of a chart repository, an `oci://` path or a Git repository."},
			"chart": optionalText(
				"The chart's name. It needs `version`.",
				stringvalidator.ExactlyOneOf(path.MatchRoot("path")),
				stringvalidator.AlsoRequires(path.MatchRoot("version")),
			),
			"path":      optionalText("The chart's folder in the Git repository, instead of `chart`."),
			"version":   optionalText("The chart's version or range, or the Git revision."),
			sourcesName: schema.DynamicAttribute{Optional: true, MarkdownDescription: sourcesDoc},
			"delivery": optionalText("`plugin`, the default, writes the sources as references for the sidecar, so a `file` is one in the chart or Git repository. "+
				"`native` needs no sidecar: Terraform resolves the sources, a `file` being its own, into Argo CD's Helm source, and refuses secret ones. "+
				"A `path` with no sources and no options gets neither, unless this is `plugin`, so that Argo CD can deploy a plain folder of manifests.",
				stringvalidator.OneOf("plugin", "native")),
			"release_name": optionalText("The release name; `name` by default."),
			"skip_crds":    optionalFlag("Leave out the chart's `crds/`."),
			"spec": schema.DynamicAttribute{
				Optional:            true,
				MarkdownDescription: "Merged over the Application's `spec` as it stands, in Argo CD's own names, such as `{ syncPolicy = { automated = {} } }`.",
			},
			"labels":      schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "The Application's labels."},
			"annotations": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "The Application's annotations."},
			"wait":        optionalFlag("Like `wait_for = \"synced\"`, but it also waits for a sync by hand."),
			"wait_for": waitForAttribute("The apply fails unless the Application reaches that stage with what was written. "+
				"One that is synced by hand need only render. "+firstWaitDoc, stringvalidator.ConflictsWith(path.MatchRoot("wait"))),
			"timeout": optionalSeconds("Seconds for the wait, and for the deletion; 300 by default."),
			"delete_workloads": optionalFlag("Destroying the Application deletes what it deployed and runs the chart's delete hooks, " +
				"and waits until the Applications below it are gone too. Otherwise all stays. It counts once it has been applied."),
			"revision": schema.StringAttribute{Computed: true, MarkdownDescription: "Changes with each write."},
		},
	}
	for name, attribute := range renderAttributes(map[string]string{
		"helm_version":    "Only with the plugin. If neither is set, the sidecar chooses.",
		"kube_version":    "The destination's by default.",
		"api_versions":    "They stand instead of the destination's.",
		"extra_manifests": "Only with the plugin.",
		"patches":         "Only with the plugin.",
	}) {
		resp.Schema.Attributes[name] = attribute
	}
}

func (m *applicationModel) definition() (application.Definition, error) {
	d := application.FromArguments(m.arguments)
	if spec := m.arguments["spec"]; d.Extra == nil && spec != nil && spec != (source.Unknown{}) {
		return d, errors.New("spec must be an object")
	}
	var err, patchesErr error
	d.Patches, patchesErr = decodePatches(m.Patches)
	d.Sources, _, err = decodeSources(m.Sources)
	return d, cmp.Or(err, patchesErr)
}
