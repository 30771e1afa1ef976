// Package delivery decides what one Application needs next so that a change reaches its workload. Next is a pure function.
// The server runs it for the consumers of an object, and helmbridge_application runs it for its own write.
//
// Nothing published, nothing synced: a render may be repeated for any cause, but only a Change leads to a sync.
package delivery

import (
	"cmp"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// Phase is how far a delivery has come.
type Phase int

// The phases.
const (
	// AtRest has no refresh to ask for or to await.
	AtRest Phase = iota
	// Settling waits for further writes of the same apply.
	Settling
	// Due asks for a refresh as soon as that is safe.
	Due
	// Refreshing waits for Argo CD to answer that request.
	Refreshing
	// Stopping waits for the end of an outdated sync, after which another must follow.
	Stopping
)

// Need is what a refresh must bring about. Each includes those before it.
type Need int

// The needs.
const (
	// NewCommit is a normal refresh, which looks up the commits on the Git route.
	NewCommit Need = iota + 1
	// NewRender is a render that does not come from Argo CD's cache.
	NewRender
	// NewSync also marks the last sync as outdated.
	NewSync
)

// Cause is why a delivery began. Each includes those before it.
type Cause int

// The causes.
const (
	// Retry is for an error that the Application shows. Nobody waits for it.
	Retry Cause = iota
	// Recheck is for a render that cannot be trusted, although nothing was published. A verdict waits for it.
	Recheck
	// Change is for a change of what the Application reads.
	Change
)

// State is all that is remembered of one Application's delivery. The zero State is at rest.
type State struct {
	Phase Phase
	Need  Need
	Cause Cause
	// Repeated is set once Argo CD has answered a refresh since the cause. No render from before it is under way then.
	Repeated bool
	// Before is the version of the Application to which the refresh or the stop was sent.
	Before *argocd.Application
	// NotBefore is the end of a pause, and FailingSince the start of the failures that it follows.
	NotBefore, FailingSince time.Time
}

// Want starts the delivery afresh, for what it needs so far and for need.
func (s State) Want(need Need, cause Cause) State {
	return State{Phase: Settling, Need: max(s.Need, need), Cause: max(s.Cause, cause)}
}

// Seeing takes a new version of the Application. A sync that runs before a Recheck may deploy the untrusted render, and so counts as a Change.
func (s State) Seeing(app *argocd.Application) State {
	rechecksRender := s.Cause == Recheck && s.Need >= NewRender && s.Phase != Refreshing
	if rechecksRender && app.Operation != nil && app.RenderError() == nil {
		s.Cause = Change
	}
	// The watch of Applications can lag behind that of objects, so this sync may have begun before the change.
	if s.Phase == Settling && s.Cause == Change && s.Need == NewCommit && app.MayMixCommits() {
		s.Need = NewSync
	}
	return s
}

// Awaited reports whether a verdict must wait for the delivery.
func (s State) Awaited() bool { return s.Cause > Retry }

// The limits of the pause between two attempts: after a failure of ours, and while an Application shows an error.
const (
	minFailurePause, maxFailurePause = 500 * time.Millisecond, 30 * time.Second
	minErrorPause, maxErrorPause     = 2 * time.Second, 5 * time.Minute
)

// Failed returns the state after an action that failed, which is tried again after a pause.
func (s State) Failed(now time.Time) State { return s.paused(now, minFailurePause, maxFailurePause) }

// paused waits for a quarter of the time that the failures have lasted, so that a failure barely outlives its cause.
func (s State) paused(now time.Time, least, most time.Duration) State {
	s.FailingSince = cmp.Or(s.FailingSince, now)
	s.NotBefore = now.Add(min(max(least, now.Sub(s.FailingSince)/4), most))
	return s
}

// NeedFor returns what a change needs to arrive through a reference. A new commit is enough where Argo CD then syncs by itself.
func NeedFor(app *argocd.Application, r argocd.Reference) Need {
	if r.Route == argocd.RouteSidecar || app.ReusesRenders() || app.FoundInPlace() || app.IgnoresRevisions() || app.MayMixCommits() {
		return NewSync
	}
	return NewCommit
}
