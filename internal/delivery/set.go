package delivery

import (
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// A reconcile that was under way at our request removes the annotation without having looked up the commit (updateResourcesStatus
// in applicationset/controllers/applicationset_controller.go, 3.5), and nothing tells that from an answer. So the request is repeated.
const (
	awaitedRounds = 2
	allRounds     = 6
)

// SetState is all that is remembered of the delivery to an ApplicationSet. The zero SetState is at rest.
type SetState struct {
	Phase Phase
	// Rounds counts the refreshes that were answered since the change.
	Rounds    int
	NotBefore time.Time
}

// Awaited reports whether a verdict must wait for the delivery.
func (s SetState) Awaited() bool { return s.Phase != AtRest && s.Rounds < awaitedRounds }

// NextForSet is Next for an ApplicationSet whose generator reads a changed object. Its only patch is a Refresh.
func NextForSet(s SetState, set *argocd.ApplicationSet, now time.Time, settled bool) (Action, SetState) {
	// After a failure the annotation stays.
	failed := !set.Idle() && set.Failure() != nil
	answered := set.Idle() || failed
	switch {
	case s.Phase == AtRest:
		return Rest, s
	case !answered, now.Before(s.NotBefore), s.Phase == Settling && !settled:
		return Wait, s
	case s.Phase != Refreshing:
		return Refresh, SetState{Phase: Refreshing, Rounds: s.Rounds}
	// While the annotation stays, each of the controller's own retries looks up the commit.
	case failed || s.Rounds+1 == allRounds:
		return Finish, SetState{}
	default:
		return Wait, SetState{Phase: Due, Rounds: s.Rounds + 1, NotBefore: now.Add(time.Second / 2 << s.Rounds)}
	}
}
