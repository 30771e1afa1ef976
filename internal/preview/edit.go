package preview

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ErrNotKnownYet is the failure to preview what only the apply can tell.
var ErrNotKnownYet = errors.New("what it renders is not known until the apply")

// NotRendered are the attributes of helmbridge_application that may be unknown: no manifest depends on them, or they take placeholders.
var NotRendered = []string{"labels", "annotations", "wait", "wait_for", "timeout", "delete_workloads", "revision", "values_sources"}

// Edit is a change to an Application that the caller owns.
type Edit struct {
	// Old is nil for a new Application.
	Old, Next *argocd.Application
	// Placeholders is set if parts of Next stand for unknown values.
	Placeholders bool
	// Changes are those to the objects that Next reads.
	Changes []Change
}

// NewEdit reads the live Application. Next has no spec yet.
func (p *Previewer) NewEdit(ctx context.Context, namespace, name string) (*Edit, error) {
	e := &Edit{Old: &argocd.Application{}, Next: &argocd.Application{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}}
	err := p.Cluster.Read(ctx, kube.Target{Resource: argocd.Applications, Namespace: namespace, Name: name}, e.Old)
	if errors.Is(err, kube.ErrNotFound) || errors.Is(err, kube.ErrNoResource) || errors.Is(err, kube.ErrNoNamespace) {
		return &Edit{Next: e.Next}, nil
	}
	return e, err
}

// OldValues returns the list of sources in the live Application, and the values that stand in it.
func (e *Edit) OldValues() (sources []source.Source, written values.Tree) {
	if e.Old == nil || e.Old.Spec.Source == nil {
		return nil, nil
	}
	if helm := e.Old.Spec.Source.Helm; helm != nil {
		written, _ = values.Parse([]byte(helm.Values))
	}
	if e.Old.Spec.Source.UsesPlugin() {
		sources, _ = e.Old.Spec.Source.Plugin.ValuesSources()
	}
	for _, s := range sources {
		if inline, ok := s.Kind.(*source.Inline); ok {
			written = values.Merge(written, inline.Tree)
		}
	}
	return sources, written
}

// Define completes an edit, and reports whether there is anything to preview.
func (p *Previewer) Define(ctx context.Context, e *Edit, d application.Definition, changes []Change) (alters bool, err error) {
	if d.Native && has(changes, AfterUnknown) {
		return false, ErrNotKnownYet
	}
	spec, _, err := d.Spec(ctx, p.resolver(changes))
	if err != nil {
		return false, err
	}
	defined, err := reposerver.DecodeApplication(values.Tree{"spec": spec})
	e.Next.Spec = defined.Spec
	e.Changes = changes
	if err != nil || len(changes) == 0 && e.Old != nil && sameManifests(e.Old, e.Next) {
		return false, err
	}
	// A folder of manifests, such as a root Application's, takes no values. One that cannot be fetched passes for such a folder.
	if src := e.Next.Sources()[0]; len(e.Next.Sources()) == 1 && src.Helm == nil && src.Plugin == nil {
		_, err := p.Loader.Load(ctx, e.Next, 0)
		return !errors.Is(err, reposerver.ErrNotAChart) && (render.FailedStep(err) != render.Fetching || fetch.Missing(err)), nil
	}
	return true, nil
}

// sameManifests reports whether two versions of an Application render alike.
func sameManifests(old, next *argocd.Application) bool {
	return old.Project() == next.Project() && old.Spec.Destination.Namespace == next.Spec.Destination.Namespace &&
		equality.Semantic.DeepEqual(old.Sources(), next.Sources())
}

// Application previews an edit.
func (p *Previewer) Application(ctx context.Context, scope argocd.Scope, e *Edit) Outcome {
	c := p.comparison(scope, &snapshot{objects: p.Loader.Pipeline.Resolver.Objects}, e.Changes)
	c.placeholders = c.placeholders || e.Placeholders
	var oldSide *side
	if e.Old != nil {
		oldSide = c.side(e.Old, rendered(e.Old), before)
	}
	return c.run(ctx, oldSide, c.side(e.Next, rendered(e.Next), after))
}
