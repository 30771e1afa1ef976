package verdict

import (
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Lack is what a reference asks of an object and does not get.
type Lack int

// The lacks.
const (
	NoLack Lack = iota
	LacksObject
	LacksGrant
	LacksKey
)

// LackOf says what a reference lacks in an object, which is nil if it does not exist, and whether the Application renders all the same.
func LackOf(r argocd.Reference, o *kube.Object) (lack Lack, renders bool) {
	switch {
	// ignoreMissingValueFiles forgives a missing file, but not a missing repository.
	case o == nil:
		return LacksObject, r.Optional && r.Route == argocd.RouteSidecar
	case !argocd.Grants(argocd.Projects(o), r.Project):
		return LacksGrant, false
	case !slices.ContainsFunc(slices.Collect(maps.Keys(o.Data)), r.Reads):
		return LacksKey, r.Optional || r.Key == "" || ReadsManifests(r)
	default:
		return NoLack, true
	}
}

// ReadsManifests reports whether the object is the source's own folder, so that its keys are manifests and no values.
func ReadsManifests(r argocd.Reference) bool {
	return r.Route == argocd.RouteGit && r.Reader == r.Source && r.Key == "*"
}
