package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

const applicationName = typeName + "_application"

type applicationResource struct {
	configured
	addressed
}

func (*applicationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = applicationName
}

func loadApplication(ctx context.Context, diags *diag.Diagnostics, from getter) *applicationModel {
	m := &applicationModel{}
	all, err := toGo(getModel(ctx, diags, from, m))
	failed(diags, "Invalid Application", err)
	m.arguments, _ = all.value.(values.Tree)
	return m
}

func (r *applicationResource) load(ctx context.Context, diags *diag.Diagnostics, from getter) (*applicationModel, application.Managed) {
	m := loadApplication(ctx, diags, from)
	return m, application.Managed{Client: r.kube, Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

func (*applicationResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	m := loadApplication(ctx, &resp.Diagnostics, req.Config)
	if resp.Diagnostics.HasError() {
		return
	}
	d, err := m.definition()
	if err == nil && known(req.Config.Raw, "delivery") {
		err = d.Check()
	}
	_, _, metadataErr := metadata(m.Labels, m.Annotations)
	failed(&resp.Diagnostics, "Invalid Application", cmp.Or(err, metadataErr))
}

// definition adds to the model's what depends on the provider.
func (r *applicationResource) definition(m *applicationModel) (application.Definition, error) {
	d, err := m.definition()
	if err == nil && !d.Native && !d.Plain() {
		d.HelmVersion, err = r.helmVersionOr(d.HelmVersion)
	}
	return d, err
}

func (r *applicationResource) content(ctx context.Context, diags *diag.Diagnostics, m *applicationModel, imported bool) (c application.Content, err error) {
	d, err := r.definition(m)
	if err != nil {
		return c, err
	}
	c.Adopting = imported
	c.Labels, c.Annotations, err = metadata(m.Labels, m.Annotations)
	if err != nil {
		return c, err
	}
	var warnings []string
	c.Spec, warnings, err = d.Spec(ctx, &r.pipeline.Resolver)
	warnOfValues(diags, "Application "+m.Name.ValueString(), warnings)
	return c, err
}

func (r *applicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.Plan.Raw.IsNull() {
		r.planRewrite(ctx, req, resp)
	}
	r.preview(ctx, req, resp)
}

// planRewrite finds what the configuration cannot show: drift, and new content in a native source.
func (r *applicationResource) planRewrite(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("namespace"), planNamespace(ctx, req, resp, r.argocdNamespace))...)
	m, app := r.load(ctx, diags, resp.Plan)
	if req.State.Raw.IsNull() {
		successorKey.save(ctx, diags, resp.Private, &successor{Address: m.String(), Unknown: m.Name.IsUnknown() || m.Namespace.IsUnknown()})
	}
	if diags.HasError() || !req.Config.Raw.IsFullyKnown() {
		return
	}
	imported := importedKey.load(ctx, diags, req.Private)
	content, err := r.content(ctx, diags, m, imported)
	edited := m.Revision.IsUnknown()
	var live *application.Live
	if err == nil && (!edited || imported) {
		live, err = app.Get(ctx)
	}
	if !errors.Is(err, errUnknown) && failed(diags, "Cannot plan the Application", err) {
		return
	}
	if live != nil && !unsyncedKey.load(ctx, diags, req.Private) {
		fields := live.Differences(content)
		switch {
		case len(fields) == 0 && !edited:
			return
		case imported:
			warnOfAdoption(diags, app, live, content)
		default:
			diags.AddWarning("The Application will be rewritten",
				fmt.Sprintf("%s differs from the configuration and its sources at: %s.", app, strings.Join(fields, ", ")))
		}
	}
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("revision"), types.StringUnknown())...)
}

func (r *applicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.write(ctx, &resp.Diagnostics, req.Plan, false, application.Managed.Create, &resp.State, resp.Identity, resp.Private)
}

func (r *applicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	imported := importedKey.load(ctx, &resp.Diagnostics, req.Private)
	var previous values.Tree
	// The state of an import holds what others wrote.
	if !imported {
		state, _ := r.load(ctx, &resp.Diagnostics, req.State)
		before, _ := r.definition(state)
		previous = before.Fields(ctx)
	}
	apply := func(app application.Managed, ctx context.Context, c application.Content) (*application.Live, error) {
		c.Previous = previous
		return app.Apply(ctx, c)
	}
	r.write(ctx, &resp.Diagnostics, req.Plan, imported, apply, &resp.State, resp.Identity, resp.Private)
}

func (r *applicationResource) write(ctx context.Context, diags *diag.Diagnostics, plan tfsdk.Plan, imported bool,
	write func(application.Managed, context.Context, application.Content) (*application.Live, error),
	state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateState,
) {
	const summary = "Cannot write the Application"
	m, app := r.load(ctx, diags, plan)
	content, err := r.content(ctx, diags, m, imported)
	if failed(diags, summary, err) {
		return
	}
	written := verdict.Write{Children: map[string]bool{}}
	if !state.Raw.IsNull() {
		written.Baseline = r.watcher.Baseline(ctx)
		maps.Copy(written.Children, childrenKey.load(ctx, diags, private))
	}
	live, err := write(app, ctx, content)
	if failed(diags, summary, withImportHint(err, applicationName, m.String())) {
		return
	}
	var earlierSources types.Dynamic
	creates := state.Raw.IsNull()
	if !creates {
		diags.Append(state.GetAttribute(ctx, path.Root(sourcesName), &earlierSources)...)
	}
	state.Raw = plan.Raw
	diags.Append(state.SetAttribute(ctx, path.Root("revision"), revisionOf(string(live.Metadata.UID), live.Metadata.ResourceVersion))...)
	diags.Append(identity.Set(ctx, m.address)...)

	importedKey.save(ctx, diags, private, false)
	deletionsKey.save(ctx, diags, private, nil)
	written.App = live.Application()
	written.NewValues = !imported && !earlierSources.IsNull() && !earlierSources.Equal(m.Sources)
	reached := r.await(ctx, diags, m, written)
	if reached {
		written.Children = nil
	}
	unsyncedKey.save(ctx, diags, private, !reached)
	childrenKey.save(ctx, diags, private, written.Children)
	// The replacement of a tainted resource gets no private state, so this is how Delete learns of the failure.
	if creates && diags.HasError() {
		diags.Append(state.SetAttribute(ctx, path.Root("revision"), types.StringNull())...)
		explainTaint(diags, app)
	}
}

// await reports whether a written Application got as far as its configuration asks.
func (r *applicationResource) await(ctx context.Context, diags *diag.Diagnostics, m *applicationModel, written verdict.Write) bool {
	goal := verdict.ParseStage(m.WaitFor.ValueString())
	if m.Wait.ValueBool() {
		goal = verdict.Synced
	}
	written.AwaitsManualSync = m.Wait.ValueBool()
	written.Timeout = timeoutOrDefault(m.Timeout)
	written.Step = (&delivery.Write{Client: r.kube, Scope: r.watcher.Scope, Written: written.App, NewValues: written.NewValues}).Step
	report := r.watcher.AwaitApplication(ctx, goal, written)
	addMessages(diags, report, "The Application is written, and the next apply waits for it again.")
	return !report.Pending(kube.ID{})
}

func (r *applicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	m, app := r.load(ctx, &resp.Diagnostics, req.State)
	resp.Diagnostics.Append(resp.Identity.Set(ctx, m.address)...)
	live, err := app.Get(ctx)
	if errors.Is(err, errUnknown) || failed(&resp.Diagnostics, "Cannot read the Application", err) {
		return
	}
	if live == nil && !r.descendantsLinger(ctx, &resp.Diagnostics, req.Private) {
		resp.State.RemoveResource(ctx)
	}
}
