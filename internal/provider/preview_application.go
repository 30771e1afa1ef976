package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// notRendered are the arguments of helmbridge_application on which its manifests do not depend.
var notRendered = []string{"labels", "annotations", "wait", "wait_for", "timeout", "delete_workloads"}

var errNotKnownYet = errors.New("what it renders is not known until the apply")

// preview previews the Application's own change, together with those to the objects that it names.
func (r *applicationResource) preview(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !r.previews.on() || r.clusterUnknown || resp.Diagnostics.HasError() || resp.Plan.Raw.Equal(req.State.Raw) {
		return
	}
	m, app := r.load(ctx, &resp.Diagnostics, resp.Plan)
	if m.Name.IsUnknown() || m.Namespace.IsUnknown() {
		return
	}
	err := errNotKnownYet
	if knownExcept(req.Config.Raw, append([]string{sourcesName}, notRendered...)) {
		err = r.previewKnown(ctx, &resp.Diagnostics, m)
	}
	if err != nil {
		r.previews.cannot(&resp.Diagnostics, app.String(), app.Namespace+"/"+app.Name, err)
	}
}

func knownExcept(config tftypes.Value, names []string) bool {
	var attributes map[string]tftypes.Value
	if config.As(&attributes) != nil {
		return false
	}
	for name, attribute := range attributes {
		if !attribute.IsFullyKnown() && !slices.Contains(names, name) {
			return false
		}
	}
	return true
}

func (r *applicationResource) previewKnown(ctx context.Context, diags *diag.Diagnostics, m *applicationModel) error {
	old, err := r.liveApplication(ctx, m)
	if err != nil {
		return err
	}
	oldSources, oldValues := valuesIn(old)
	var placeholders bool
	m.Sources, placeholders = fillSources(ctx, m.Sources, oldValues)
	sources, partial, err := decodeSources(m.Sources)
	if err != nil || partial {
		return errNotKnownYet
	}
	changes := r.previews.changesTo(ctx, sources, oldSources)
	next, err := r.plannedApplication(ctx, m, changes)
	if err != nil {
		return err
	}
	if len(changes) == 0 && old != nil && sameManifests(old, next) {
		return nil
	}
	// A folder of manifests, such as a root Application's, takes no values. One that cannot be fetched passes for such a folder.
	if src := next.Sources()[0]; len(next.Sources()) == 1 && src.Helm == nil && src.Plugin == nil {
		_, err := r.previews.Loader.Load(ctx, next, 0)
		if errors.Is(err, reposerver.ErrNotAChart) || render.FailedStep(err) == render.Fetching && !fetch.Missing(err) {
			return nil
		}
	}
	report := r.previews.Application(ctx, r.previews.scope, old, next, placeholders, changes...)
	r.previews.report(diags, next.String()+" "+report.Outcomes[0].Summary(), report, "Correct the Application or its values.")
	return nil
}

// liveApplication returns nil if there is none.
func (r *applicationResource) liveApplication(ctx context.Context, m *applicationModel) (*argocd.Application, error) {
	app := &argocd.Application{}
	err := r.kube.Read(ctx, kube.Target{Resource: argocd.Applications, Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}, app)
	if errors.Is(err, kube.ErrNotFound) || errors.Is(err, kube.ErrNoResource) || errors.Is(err, kube.ErrNoNamespace) {
		return nil, nil
	}
	return app, err
}

func (r *applicationResource) plannedApplication(ctx context.Context, m *applicationModel, changes []preview.Change) (*argocd.Application, error) {
	d, err := r.definition(m)
	if err != nil {
		return nil, err
	}
	if d.Native && slices.ContainsFunc(changes, func(c preview.Change) bool { return c.Knowledge == preview.AfterUnknown }) {
		return nil, errNotKnownYet
	}
	spec, _, err := d.Spec(ctx, r.previews.plannedResolver(changes))
	if err != nil {
		return nil, err
	}
	metadata := values.Tree{"name": m.Name.ValueString(), "namespace": m.Namespace.ValueString()}
	return reposerver.DecodeApplication(values.Tree{"metadata": metadata, "spec": spec})
}

// valuesIn returns the list of sources in an Application, and the values that stand in it.
func valuesIn(app *argocd.Application) (sources []source.Source, written values.Tree) {
	if app == nil || app.Spec.Source == nil {
		return nil, nil
	}
	if helm := app.Spec.Source.Helm; helm != nil {
		written, _ = values.Parse([]byte(helm.Values))
	}
	if app.Spec.Source.UsesPlugin() {
		sources, _ = app.Spec.Source.Plugin.ValuesSources()
	}
	for _, s := range sources {
		if inline, ok := s.Kind.(*source.Inline); ok {
			written = values.Merge(written, inline.Tree)
		}
	}
	return sources, written
}

// sameManifests reports whether two versions of an Application render alike.
func sameManifests(old, next *argocd.Application) bool {
	return old.Project() == next.Project() && old.Spec.Destination.Namespace == next.Spec.Destination.Namespace &&
		equality.Semantic.DeepEqual(old.Sources(), next.Sources())
}
