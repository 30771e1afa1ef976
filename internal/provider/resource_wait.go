package provider

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

type waitResource struct{ configured }

type waitModel struct {
	Applications []string     `tfsdk:"applications"`
	WaitFor      types.String `tfsdk:"wait_for"`
	Timeout      types.Int64  `tfsdk:"timeout"`
}

func (*waitResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName + "_wait"
}

func (*waitResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Waits until some Applications exist, and they and all their descendants have reached a stage. " +
			"It waits at its creation and when its arguments change, needs no server, and writes nothing. It promises nothing about a particular change.",
		Attributes: map[string]schema.Attribute{
			"applications": schema.ListAttribute{
				Required: true, ElementType: types.StringType,
				Validators: []validator.List{
					listvalidator.SizeAtLeast(1), listvalidator.NoNullValues(), listvalidator.ValueStringsAre(checked(checkWaitPattern)...),
				},
				MarkdownDescription: "Names or globs such as `argocd/addon-*`. One without a namespace is in Argo CD's. Each must match at least one Application.",
			},
			"wait_for": waitForAttribute("The stage to reach; `healthy` by default. An Application without automated sync waits for a person's."),
			"timeout":  optionalSeconds("Seconds for the whole wait. Without it, the wait ends only when nothing makes progress."),
		},
	}
}

func checkWaitPattern(pattern string) error {
	return preview.CheckExceptPattern(withNamespace(pattern, argocd.DefaultNamespace))
}

func withNamespace(pattern, namespace string) string {
	if strings.Contains(pattern, "/") {
		return pattern
	}
	return namespace + "/" + pattern
}

func (r *waitResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.await(ctx, &resp.Diagnostics, req.Plan, &resp.State)
}

func (r *waitResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.await(ctx, &resp.Diagnostics, req.Plan, &resp.State)
}

// await leaves the state as it was after a failure, so that the next apply waits again.
func (r *waitResource) await(ctx context.Context, diags *diag.Diagnostics, plan tfsdk.Plan, state *tfsdk.State) {
	var m waitModel
	if diags.Append(plan.Get(ctx, &m)...); diags.HasError() {
		return
	}
	wait := verdict.Wait{Goal: cmp.Or(verdict.ParseStage(m.WaitFor.ValueString()), verdict.Healthy), Timeout: seconds(m.Timeout.ValueInt64())}
	for i, pattern := range m.Applications {
		m.Applications[i] = withNamespace(pattern, r.watcher.Scope.Namespace)
	}
	addMessages(diags, r.watcher.AwaitApplications(ctx, wait, m.Applications), "The next apply waits again.")
	if !diags.HasError() {
		state.Raw = plan.Raw
	}
}

// A wait leaves nothing in the cluster to read or delete.

func (*waitResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (*waitResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
