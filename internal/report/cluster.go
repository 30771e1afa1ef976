package report

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// place is where a resource's object is, as seen from the cluster that the report reads.
type place int

const (
	// unplaced is for a resource that has no object yet, or whose object cannot be read.
	unplaced place = iota
	here
	elsewhere
)

// keepThisCluster leaves out the resources of other clusters, and names them. A plan does not say which instance of
// a provider with for_each a resource has, nor which provider deletes one whose block is gone.
func (b *builder) keepThisCluster(ctx context.Context) error {
	places := b.locate(ctx)
	// A new resource is taken to be where those with the same instance keys are.
	byInstance := map[string]place{}
	several := false
	for _, r := range b.resources {
		if r.after != nil {
			byInstance[r.instance()] |= places[r]
			several = several || places[r] == elsewhere || places[r] == unplaced && slices.ContainsFunc(b.resources, r.collides)
		}
	}
	anyHere := slices.Contains(slices.Collect(maps.Values(places)), here)
	var kept []*resource
	for _, r := range b.resources {
		at := places[r]
		if at == unplaced && several {
			at = byInstance[r.instance()]
		}
		switch {
		case at == here || at == unplaced && !several:
			kept = append(kept, r)
		case r.Change.Actions.NoOp():
		case at == elsewhere && !anyHere && r.Change.Actions.Update():
			return fmt.Errorf("%s updates %s, which is not in this cluster. Name the plan's cluster with --kubeconfig or --context",
				r.Address, b.disclosure.Sensitive.Hide(objectID(r, r.before).String()))
		case at == elsewhere:
			b.Notes = append(b.Notes, r.Address+" is left out: it belongs to another cluster.")
		default:
			b.Notes = append(b.Notes, r.Address+" is left out: the plan is for several clusters, and does not say to which this belongs.")
		}
	}
	b.resources = kept
	return nil
}

// locate compares each resource's revision, which begins with its object's uid, with the live object.
func (b *builder) locate(ctx context.Context) map[*resource]place {
	// An unchanged resource is only a witness of where others are.
	hasInstances := slices.ContainsFunc(b.resources, func(r *resource) bool { return r.instance() != "" && !r.Change.Actions.NoOp() })
	places := map[*resource]place{}
	for _, r := range b.resources {
		if r.before == nil || r.Change.Actions.NoOp() && !hasInstances && !slices.ContainsFunc(b.resources, r.collides) {
			continue
		}
		live, err := b.liveObject(ctx, r)
		switch {
		case errors.Is(err, kube.ErrNotFound), errors.Is(err, kube.ErrNoResource):
			places[r] = elsewhere
		case err != nil:
		case strings.HasPrefix(values.TextAt(r.before, "revision"), fmt.Sprintf("%.8s-", live.UID)):
			places[r] = here
		// An object that was restored from a backup has another uid, but the content that the plan has read.
		case r.after != nil && !slices.ContainsFunc(b.resources, r.collides) && live.Holds(contentOf(r.before)):
			places[r] = here
		default:
			places[r] = elsewhere
		}
	}
	return places
}

// liveObject gives only the uid of an Application.
func (b *builder) liveObject(ctx context.Context, r *resource) (*kube.Object, error) {
	id := objectID(r, r.before)
	if r.Type != applicationType {
		return b.get(ctx, id)
	}
	var app argocd.Application
	err := b.Previewer.Cluster.Read(ctx, kube.Target{Resource: argocd.Applications, Namespace: id.Namespace, Name: id.Name}, &app)
	return &kube.Object{UID: string(app.UID)}, err
}

// instance is the keys of for_each and count in the address.
func (r *resource) instance() string {
	return strings.Join(instanceKey.FindAllString(r.Address, -1), "")
}

// collides reports whether another resource writes what this one does, which it cannot do in one cluster.
func (r *resource) collides(other *resource) bool {
	if other == r || other.after == nil || values.TextAt(r.after, "name") == "" || objectID(r, r.after) != objectID(other, other.after) {
		return false
	}
	keys := func(r *resource) []string { return slices.Collect(maps.Keys(contentOf(r.after))) }
	return values.TextAt(r.after, "key") == values.TextAt(other.after, "key") && (len(keys(r)) == 0 || publish.Overlap(keys(r), keys(other)))
}
