package preview

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ErrNotKnownYet is the failure to preview what only the apply can tell.
var ErrNotKnownYet = errors.New("the new content is not known until the apply")

// notRendered are the attributes of helmbridge_application that may be unknown: no manifest depends on them, or they take placeholders.
var notRendered = []string{"labels", "annotations", "wait", "wait_for", "timeout", "delete_workloads", "revision", "values_sources"}

// Edit is a change to an Application that the caller owns.
type Edit struct {
	// Old is nil for a new Application.
	Old, Next *argocd.Application
	// Placeholders is set if parts of Next stand for unknown values.
	Placeholders bool
	// Changes are those to the objects that Next reads.
	Changes []Change
}

// ChangesTo returns the changes to the objects in an Application's sources. earlier are those of the live Application.
type ChangesTo func(sources, earlier []source.Source) ([]Change, error)

// PlanEdit reads the planned attributes of a helmbridge_application, and puts placeholders into them. It gives nil if there is nothing to preview.
func (p *Previewer) PlanEdit(ctx context.Context, attributes values.Tree, changesTo ChangesTo) (*Edit, error) {
	for name, attribute := range attributes {
		if HasUnknown(attribute) && !slices.Contains(notRendered, name) {
			return nil, ErrNotKnownYet
		}
	}
	e := &Edit{Old: &argocd.Application{}, Next: &argocd.Application{}}
	e.Next.Namespace = values.TextAt(attributes, "namespace")
	e.Next.Name = values.TextAt(attributes, "name")
	if err := p.Cluster.Read(ctx, e.Next.Target(), e.Old); errors.Is(err, kube.ErrNotFound) || errors.Is(err, kube.ErrNoResource) {
		e.Old = nil
	} else if err != nil {
		return nil, err
	}
	oldSources, oldValues := e.oldValues()
	d := application.FromArguments(attributes)
	var sourcesErr, patchesErr, changesErr error
	d.Sources, e.Placeholders, sourcesErr = PlannedSources(attributes["values_sources"], oldValues)
	d.Patches, patchesErr = patch.Decode("patches", attributes["patches"])
	e.Changes, changesErr = changesTo(d.Sources, oldSources)
	if err := cmp.Or(sourcesErr, patchesErr, changesErr); err != nil {
		return nil, err
	}
	if alters, err := p.define(ctx, e, d); !alters {
		return nil, err
	}
	return e, nil
}

// oldValues returns the list of sources in the live Application, and the values that stand in it.
func (e *Edit) oldValues() (sources []source.Source, written values.Tree) {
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

// define gives Next its spec, and reports whether there is anything to preview.
func (p *Previewer) define(ctx context.Context, e *Edit, d application.Definition) (alters bool, err error) {
	if err := unknownContent(e.Changes); err != nil && d.Native {
		return false, err
	}
	if !d.Native && !d.Plain() {
		d.HelmVersion = cmp.Or(d.HelmVersion, p.Loader.HelmVersion)
	}
	spec, _, err := d.Spec(ctx, p.resolver(e.Changes))
	if err != nil {
		return false, err
	}
	defined, err := reposerver.DecodeApplication(values.Tree{"spec": spec})
	e.Next.Spec = defined.Spec
	if err != nil || len(e.Changes) == 0 && e.Old != nil && sameManifests(e.Old, e.Next) {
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

func (t *tree) edit(ctx context.Context, from parent, e *Edit) (Outcome, []*step) {
	c := t.comparison(t.survey.Scope, t.live, e.Changes)
	var oldSide *side
	if e.Old != nil {
		oldSide = c.side(e.Old, rendered(e.Old), before)
	}
	return t.compare(ctx, from, c, oldSide, c.side(e.Next, rendered(e.Next), after))
}
