package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

const clusterValuesName = typeName + "_cluster_values"

type clusterValuesResource struct{ configured }

type clusterValuesModel struct {
	Namespace  types.String  `tfsdk:"namespace"`
	Cluster    types.String  `tfsdk:"cluster"`
	Name       types.String  `tfsdk:"name"`
	Values     types.Dynamic `tfsdk:"values"`
	Annotation types.String  `tfsdk:"annotation"`
}

func (*clusterValuesResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = clusterValuesName
}

func (*clusterValuesResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	checkName := func(name string) error {
		return kube.CheckAnnotationKey(application.ClusterValues{Name: name}.Annotation())
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts typed values into one annotation on an existing Argo CD cluster Secret, for an ApplicationSet's cluster generator. " +
			"It needs no sidecar, and touches nothing else in the Secret. The values end up in Applications in plain text, so they must not be secret.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{
				Required: true, PlanModifiers: replaces, Validators: checked(kube.CheckName),
				MarkdownDescription: "The name of the cluster Secret.",
			},
			"namespace": schema.StringAttribute{
				Optional: true, Computed: true, Validators: checked(kube.CheckNamespace),
				MarkdownDescription: "The Secret's namespace; Argo CD's by default.",
			},
			"name": schema.StringAttribute{
				Required: true, PlanModifiers: replaces, Validators: checked(checkName),
				MarkdownDescription: "Tells these values from others on the same cluster; usually the chart's name.",
			},
			"values":     schema.DynamicAttribute{Required: true, MarkdownDescription: valuesDoc + " At most 64 KiB."},
			"annotation": schema.StringAttribute{Computed: true, MarkdownDescription: "The annotation's key: `values.helmbridge.io/` and `name`."},
		},
	}
}

func (r *clusterValuesResource) load(ctx context.Context, diags *diag.Diagnostics, from getter) (clusterValuesModel, application.ClusterValues) {
	var m clusterValuesModel
	diags.Append(from.Get(ctx, &m)...)
	return m, r.target(m)
}

func (r *clusterValuesResource) target(m clusterValuesModel) application.ClusterValues {
	return application.ClusterValues{Client: r.kube, Namespace: m.Namespace.ValueString(), Cluster: m.Cluster.ValueString(), Name: m.Name.ValueString()}
}

func (m clusterValuesModel) text() (string, error) {
	d, err := newDocument("values", m.Values)
	if err != nil {
		return "", err
	}
	if !d.partial && d.tree == nil {
		return "", errors.New("values is encrypted or null, and Argo CD would pass that to the chart as it stands")
	}
	return string(d.text), application.CheckClusterValues(d.text)
}

func (r *clusterValuesResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	m, target := r.load(ctx, &resp.Diagnostics, req.Plan)
	m.Namespace = planNamespace(ctx, req, resp, r.argocdNamespace)
	if !m.Name.IsUnknown() {
		m.Annotation = types.StringValue(target.Annotation())
	}
	if _, err := m.text(); !failed(&resp.Diagnostics, "Invalid values", err) {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, m)...)
	}
}

func (r *clusterValuesResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.write(ctx, &resp.Diagnostics, req.Plan, &resp.State, true)
}

func (r *clusterValuesResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.write(ctx, &resp.Diagnostics, req.Plan, &resp.State, false)
}

func (r *clusterValuesResource) write(ctx context.Context, diags *diag.Diagnostics, plan tfsdk.Plan, state *tfsdk.State, create bool) {
	m, target := r.load(ctx, diags, plan)
	text, err := m.text()
	if failed(diags, "Invalid values", err) {
		return
	}
	id := strings.Join([]string{target.Namespace, target.Cluster, target.Name}, "/")
	if !failed(diags, "Cannot write the cluster values", withImportHint(target.Set(ctx, text, create), clusterValuesName, id)) {
		diags.Append(state.Set(ctx, m)...)
	}
}

func (r *clusterValuesResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	m, target := r.load(ctx, &resp.Diagnostics, req.State)
	text, found, err := target.Get(ctx)
	switch {
	case errors.Is(err, kube.ErrNotFound):
		resp.State.RemoveResource(ctx)
	case errors.Is(err, errUnknown), failed(&resp.Diagnostics, "Cannot read the cluster values", err):
	case !found:
		resp.Diagnostics.AddWarning(fmt.Sprintf("The annotation %s was removed from %s", target.Annotation(), target.Cluster), fmt.Sprintf(
			"If a kubernetes_secret_v1 manages that Secret, it will do so again. Add this to that resource:\n\n"+
				"  lifecycle { ignore_changes = [metadata[0].annotations[%q]] }", target.Annotation()))
		resp.State.RemoveResource(ctx)
	default:
		// These values are not secret, so there is nothing to withhold.
		if m.Values, _ = refreshDocument(ctx, m.Values, []byte(text)); m.Values.Equal(withheldDocument) {
			m.Values = types.DynamicValue(liveText(text))
		}
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (r *clusterValuesResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	_, target := r.load(ctx, &resp.Diagnostics, req.State)
	failed(&resp.Diagnostics, "Cannot remove the cluster values", target.Remove(ctx))
}

func (r *clusterValuesResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	parts := strings.Split(req.ID, "/")
	if len(parts) != 3 {
		failed(&resp.Diagnostics, "Cannot import", errors.New("the id is namespace/cluster/name"))
		return
	}
	m := clusterValuesModel{Namespace: types.StringValue(parts[0]), Cluster: types.StringValue(parts[1]), Name: types.StringValue(parts[2])}
	m.Annotation = types.StringValue(r.target(m).Annotation())
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}
