package delivery

import (
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// Facts are all that Next knows beside the State.
type Facts struct {
	App *argocd.Application
	// References are those through which a change can arrive.
	References []argocd.Reference
	Now        time.Time
	// TouchAt is set if Argo CD may have overlooked this version of the Application. It has had its time by then.
	TouchAt time.Time
	// Settled is set while no further write is expected.
	Settled bool
	// WindowClosed reports whether a sync window forbids an automated sync. Few cases ask it.
	WindowClosed func() bool

	// OwnsSpec is set for the writer of the Application, to whom a sync of an earlier spec is outdated. NewValues says that it changed the values.
	OwnsSpec, NewValues bool

	Turn Turn
	// RolloutSyncs is set if a RollingSync starts the Application's syncs, and RolloutCanSync if it would at once.
	RolloutSyncs, RolloutCanSync bool

	// LacksCommit is set if the Application has rendered another commit than the server offers.
	LacksCommit bool
	// EqualCommits holds, by source, a newer commit than the last sync's that differs only in keys which the Application does not read.
	EqualCommits map[int]string

	// Renders counts only when a refresh has just been answered.
	Renders Renders
	// HasStaleRenders is set while Argo CD may hold a render from an object that the Application no longer reads.
	HasStaleRenders bool
	// HasUnusedRenders is set while it may hold a render from before the change, of a revision that is not in use.
	HasUnusedRenders bool
}

// Renders is what Argo CD's cache proves of the sidecar's last render.
type Renders int

// The findings.
const (
	// RendersFresh began after the change, or do not matter.
	RendersFresh Renders = iota
	// RendersUnproven may have been under way at the change.
	RendersUnproven
	// RendersMissing means that the cache has no entry where it should.
	RendersMissing
)

// Turn is what an ApplicationSet's RollingSync means for the delivery to one of its Applications. Zero means nothing.
type Turn int

// The turns.
const (
	// AfterEarlierSteps is for one whose earlier steps have not all rendered. The rollout would take those for finished.
	AfterEarlierSteps Turn = iota + 1
	// AfterItsSync is for one that may be about to sync an earlier change. Only its cached render keeps the new one from it.
	AfterItsSync
	// InRollout is for one that has rendered, and that the rollout has yet to sync.
	InRollout
	// HooksDue is for one whose turn has come, and that the rollout would pass over because only its hooks can differ.
	HooksDue
)

// minSyncAge lets a sync pass through waves that are healthy at once, before it counts as waiting for health.
const minSyncAge = 5 * time.Second

// UsesSidecar reports whether one of the references is on the sidecar's route.
func UsesSidecar(references []argocd.Reference) bool {
	return slices.ContainsFunc(references, func(r argocd.Reference) bool { return r.Route == argocd.RouteSidecar })
}

// retryable reports whether the Application shows an error that another render may clear.
// Whatever the sidecar could not read may have been fixed, whereas Helm refuses the same commit again.
func (f Facts) retryable() bool {
	switch failure := f.App.RenderError(); {
	case failure == nil || f.App.Rejected():
		return false
	case f.OwnsSpec:
		return failure.Outage
	default:
		return UsesSidecar(f.References) || len(f.References) > 0 && (failure.Outage || !failure.Lasting)
	}
}

// lastSyncOutdated reports whether the running or the last sync is of other values than the Application has rendered since.
func (f Facts) lastSyncOutdated() bool {
	last := f.App.Status.OperationState
	if f.OwnsSpec && last != nil && last.SyncResult != nil && !f.App.LastSyncedSpec() {
		return f.App.ComparedToSpec() && f.App.RenderError() == nil
	}
	compared := slices.DeleteFunc(slices.Clone(f.References), func(r argocd.Reference) bool { return f.EqualCommits[r.Source] != "" })
	return f.App.LastSyncOutdated(compared)
}

// mayStopSync is for a running sync that is outdated. A person's sync and a running hook are left to finish.
func (f Facts) mayStopSync() bool {
	if !f.App.WaitsForHealth() {
		return f.App.Retrying()
	}
	anotherCanFollow := (f.App.Automated() || f.RolloutCanSync) && !f.WindowClosed()
	return anotherCanFollow && f.Now.Sub(f.App.Status.OperationState.StartedAt.Time) > minSyncAge
}

// resultsSpoilNextSync reports whether a RollingSync could take the results of the last sync for those of its own.
func (f Facts) resultsSpoilNextSync() bool { return f.RolloutSyncs && f.App.HasHooks() }

// needsMark reports whether the Application lacks a sync that Argo CD will start only for a mark.
func (f Facts) needsMark() bool {
	app := f.App
	passedOver := app.Automated() && app.Operation == nil && app.Status.Sync.Status == argocd.StatusOutOfSync && !app.Marked()
	return app.MarkedWhileManual() || f.NewValues && app.FoundInPlace() || passedOver && !f.OwnsSpec && f.lastSyncOutdated()
}

func (f Facts) needsSyncForHooks() bool {
	return f.Turn == HooksDue || f.App.Automated() && f.App.OnlyHooksCanDiffer() && f.lastSyncOutdated()
}

func sameLastSync(a, b *argocd.Application) bool {
	return a.Status.OperationState != nil && b.Status.OperationState != nil && a.Status.OperationState.StartedAt.Equal(&b.Status.OperationState.StartedAt)
}
