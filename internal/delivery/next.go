package delivery

import (
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// Action is the one thing that an Application needs next.
type Action string

// The actions.
const (
	// Rest needs no further look until the Application or one of its objects changes.
	Rest Action = "rest"
	Wait Action = "wait"
	// Finish ends a delivery: the Application has rendered the present content, or shows why not.
	Finish Action = "finish"

	// Refresh asks for what the next State needs.
	Refresh   Action = "refresh"
	StopSync  Action = "stop the sync"
	StartSync Action = "start a sync"
	Touch     Action = "touch"

	ClearUnusedRenders Action = "clear the unused renders"
	ClearStaleRenders  Action = "clear the stale renders"

	// These are failures, which are tried again after a pause.
	ReportOtherCommit    Action = "report another commit"
	ReportMissingRenders Action = "report missing renders"
)

// Next returns the action, and the state that holds once it has succeeded.
func Next(s State, f Facts) (Action, State) {
	mayBeOverlooked := !f.TouchAt.IsZero() && f.App.AwaitsController()
	switch {
	case mayBeOverlooked && f.Now.After(f.TouchAt):
		return Touch, s
	case f.Now.Before(s.NotBefore), mayBeOverlooked && s.Phase == AtRest:
		return Wait, s
	}
	switch s.Phase {
	case Settling, Due:
		return s.due(f)
	case Refreshing:
		return s.refreshing(f)
	case Stopping:
		return s.stopping(f)
	default:
		return s.atRest(f)
	}
}

func (s State) due(f Facts) (Action, State) {
	app := f.App
	if f.Settled {
		s.Phase = Due
	}
	// The results can be cleared only once that sync has ended, and the refresh would have the next follow at once.
	if s.Cause == Change && !s.Repeated && app.Operation != nil && f.resultsSpoilNextSync() {
		s.Need = NewSync
	}
	mayBegin := s.Phase == Due && f.Turn != AfterEarlierSteps
	// A new render would change the manifests under a running sync. A commit does not, and an error lets nothing sync.
	disturbsSync := app.Operation != nil && s.Need >= NewRender && (s.Cause == Change || app.RenderError() == nil)
	switch {
	case mayBegin && app.Idle() && !disturbsSync && f.Turn != AfterItsSync:
		return s.refresh(f)
	case mayBegin && s.Need == NewSync && f.mayStopSync():
		return StopSync, s
	// While it waits, a chart's rollback must not find an old render.
	case s.Awaited() && s.Need >= NewRender && f.HasUnusedRenders:
		return ClearUnusedRenders, s
	default:
		return Wait, s
	}
}

func (s State) refresh(f Facts) (Action, State) {
	s.Phase = Refreshing
	s.Before = f.App
	return Refresh, s
}

// Request returns what comes with the Refresh that leads to this state.
func (s State) Request(f Facts) argocd.RefreshRequest {
	syncFollows := s.Need == NewSync || s.Cause == Change && !s.Repeated
	return argocd.RefreshRequest{
		// The sidecar's renders are deleted instead.
		Hard:          s.Need >= NewRender && !UsesSidecar(f.References),
		Mark:          s.Need == NewSync,
		ClearResults:  syncFollows && f.resultsSpoilNextSync(),
		SyncedCommits: f.EqualCommits,
	}
}

// refreshing ends the delivery once Argo CD has answered, if that answer is proven to be of the present content.
func (s State) refreshing(f Facts) (Action, State) {
	app := f.App
	if !app.Idle() {
		return Wait, s
	}
	again := s
	again.Phase = Due
	again.Before = nil
	switch {
	case f.Renders == RendersMissing && app.RenderError() == nil:
		return ReportMissingRenders, again.Failed(f.Now)
	// Only now is a render that was under way at the change sure to have ended.
	case f.Renders == RendersUnproven && !s.Repeated:
		again.Repeated = true
		again.Need = NewRender
		// A sync of that render may have taken the mark away.
		sourcesMoved := !s.Before.ComparedToSpec() || !slices.Equal(s.Before.Status.Sync.All(), app.Status.Sync.All())
		if sourcesMoved && s.Cause == Change {
			again.Need = NewSync
		}
		return Wait, again
	case f.LacksCommit:
		return ReportOtherCommit, again.Failed(f.Now)
	case s.Cause == Change && s.Need == NewRender && s.differsWithoutSync(f):
		again.Repeated = true
		again.Need = NewSync
		return Wait, again
	case app.RenderError() != nil:
		return Finish, State{FailingSince: s.FailingSince}
	default:
		return Finish, State{}
	}
}

// differsWithoutSync reports whether the new render differs from the workload, and no sync has taken it or is going to.
func (s State) differsWithoutSync(f Facts) bool {
	unsynced := f.App.Operation == nil && sameLastSync(s.Before, f.App)
	return f.App.Status.Sync.Status == argocd.StatusOutOfSync && unsynced && !f.lastSyncOutdated()
}

func (s State) stopping(f Facts) (Action, State) {
	stopped := sameLastSync(s.Before, f.App)
	switch {
	case stopped && f.App.Operation != nil:
		return Wait, s
	// The values have returned to those of the stopped sync, which Argo CD would not attempt again.
	case stopped && f.App.LastSyncedSpec() && !f.lastSyncOutdated():
		return Wait, State{Phase: Due, Need: NewSync, Cause: Change}
	default:
		return Wait, State{}
	}
}

// atRest finds, from the status alone, what is left to do of a delivery that has ended.
func (s State) atRest(f Facts) (Action, State) {
	app := f.App
	// Once the new sources have been compared, no render of the earlier ones is under way.
	earlierRendersEnded := app.Operation == nil && (app.ComparedToSpec() || app.Rejected())
	syncingOutdated := app.Operation != nil && f.lastSyncOutdated()
	switch {
	case !app.Idle():
		return Rest, s
	case f.HasStaleRenders && earlierRendersEnded:
		return ClearStaleRenders, s
	case f.retryable():
		return Wait, s.retry(NewRender, f.Now)
	case f.LacksCommit:
		return Wait, s.retry(NewCommit, f.Now)
	case len(f.EqualCommits) > 0 && app.Operation == nil:
		return State{Need: NewCommit}.refresh(f)
	case f.needsMark():
		return State{Need: NewSync, Cause: Change, Repeated: true}.refresh(f)
	case syncingOutdated && f.mayStopSync():
		return StopSync, State{Phase: Stopping, Before: app}
	// Begun in a closed window, the sync would stand in the way of a person's.
	case f.needsSyncForHooks() && !f.WindowClosed():
		return StartSync, State{}
	case f.needsSyncForHooks(), syncingOutdated && app.WaitsForHealth():
		return Wait, s.paused(f.Now, minFailurePause, maxFailurePause)
	case f.Turn == InRollout:
		return Wait, s
	default:
		return Rest, State{}
	}
}

func (s State) retry(need Need, now time.Time) State {
	return State{Phase: Due, Need: need, Repeated: true, FailingSince: s.FailingSince}.paused(now, minErrorPause, maxErrorPause)
}
