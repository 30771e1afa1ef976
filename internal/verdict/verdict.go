// Package verdict tells what became of a change in each Application that reads it. Judge is a pure function of the
// objects read. A Watcher reads them and waits; it never takes a status from before the change for an answer.
// No verdict shows a value.
package verdict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

// State is the end that a change has come to in one consumer.
type State string

// The states.
const (
	Deployed       State = "deployed"
	Progressing    State = "progressing"
	NotRead        State = "not read"
	Overridden     State = "overridden"
	NoEffect       State = "no effect"
	WaitsForPerson State = "waits for a person"
	Blocked        State = "blocked"
	Failed         State = "failed"
	Unconfirmed    State = "unconfirmed"
)

// Stage is how far a change has got, or should.
type Stage int

// The stages, in order. As a goal, NoStage asks for a look at what a sync soon shows.
const (
	NoStage Stage = iota
	Rendered
	Synced
	Healthy
)

// StageNames are the values of wait_for, from Rendered on.
var StageNames = []string{"rendered", "synced", "healthy"}

// ParseStage gives NoStage for any other text than StageNames.
func ParseStage(name string) Stage { return Stage(slices.Index(StageNames, name) + 1) }

// retryPolicy says how long a verdict may still change.
type retryPolicy int

const (
	final retryPolicy = iota
	// gracePeriod is for a fault that often passes within seconds.
	gracePeriod
	// podGracePeriod is for a pod that cannot start, which a registry or an operator of Secrets may still fix.
	podGracePeriod
	// whileRendering is for the time in which Argo CD serves a refresh.
	whileRendering
	untilTimeout
)

// policyFor gives an outage the whole wait, since the change arrives when that ends.
func policyFor(outage bool) retryPolicy {
	if outage {
		return untilTimeout
	}
	return gracePeriod
}

// Verdict is a state, with its reason and what to do about it. Deployed has a reason only where there is something to warn of.
type Verdict struct {
	State       State
	Reason, Fix string
	// Reached is the last stage that the change has reached.
	Reached     Stage
	retryPolicy retryPolicy
	// underWay is set during a rollout or a sync, which gets more time than silence does.
	underWay bool
	// undelivered is set if the change has yet to reach Argo CD, and needsOther if it awaits an object that is still to be published.
	undelivered, needsOther bool
	// expected is set for what the Application provides for, and so is no error.
	expected bool
	// onlyHooks is set if nothing but hooks can have taken the change.
	onlyHooks bool
}

func (v Verdict) within(p retryPolicy) Verdict {
	v.retryPolicy = p
	return v
}

// Facts are all that a verdict depends on.
type Facts struct {
	Goal Stage
	App  *argocd.Application
	// Change is nil for the verdict on a write of the Application itself.
	Change *Change
	// Child is set for a descendant, which has no Change of its own. Origin is the change that has led to it, if any.
	Child  bool
	Origin *Change
	// UnseenChildren are its own children that cannot be read.
	UnseenChildren []string
	// References are all of the Application's, whichever object they name.
	References []argocd.Reference
	// Overrides include those by files in Git only if FilesRead is set.
	Overrides []Override
	FilesRead bool
	Projects  argocd.AppProjectList
	// Answer is the server's. It must have been read before App.
	Answer Answer
	// Rolling is set if a RollingSync starts the Application's syncs. StoppedAt names an Application of an earlier step that has failed.
	Rolling   bool
	StoppedAt string
	// RolloutErr is why it is not known whether a RollingSync starts them.
	RolloutErr error
	// SecretSpec is set if the Application descends from one that may render secrets.
	SecretSpec bool
	// HookUsesChange is set if a preview has shown that the change alters a hook.
	HookUsesChange bool
	// Delivering is set while the status does not yet show all that a write of the Application leads to.
	Delivering bool
	// AwaitsManualSync waits for a person's sync too.
	AwaitsManualSync bool
	// Workloads are empty where they were not needed. Unseen says which of them could not be read.
	Workloads []workload.Finding
	Unseen    []string
	Now       time.Time
}

// Answer is what a server says. Without a Server or a Record, Err says why.
type Answer struct {
	Server *protocol.Server
	Record *protocol.Record
	Err    error
}

// Judge returns the verdict on a change in one Application.
func Judge(f Facts) Verdict {
	v, decided := f.setUp()
	if !decided {
		v, decided = f.delivery()
	}
	if !decided {
		v, decided = f.render()
	}
	if !decided {
		v = f.sync()
	}
	return f.withUnseenChildren(f.withOverrides(v))
}

// Predict is the part of Judge that needs no render, and so is known before the write.
func Predict(f Facts) Verdict {
	v, decided := f.setUp()
	switch {
	case decided:
	case f.syncedManually() && f.Goal != Rendered && !f.updatedByTerraform():
		v = f.awaitsPerson()
	default:
		v = Verdict{State: Deployed}
	}
	return f.withOverrides(v)
}

// own returns the references to the changed object.
func (f Facts) own() []argocd.Reference {
	return slices.DeleteFunc(slices.Clone(f.References), func(r argocd.Reference) bool { return f.Change == nil || r.ID != f.Change.ID })
}

// updatedByTerraform reports whether a write of the Application brings it the change, which takes no server.
func (f Facts) updatedByTerraform() bool {
	if f.Change != nil && f.Change.OutsideTerraform {
		return false
	}
	return !slices.ContainsFunc(f.own(), func(r argocd.Reference) bool { return !r.UpdatedByTerraform })
}

// delivery decides until the server has seen the Application render the change.
func (f Facts) delivery() (Verdict, bool) {
	if f.updatedByTerraform() {
		return Verdict{}, false
	}
	v, silent := f.Answer.checkServerAck(f.Change)
	if silent {
		return v, true
	}
	failure, waiting := f.Answer.Record.Waiting[f.App.Key()]
	v = Verdict{State: Unconfirmed, retryPolicy: untilTimeout, undelivered: true}
	switch {
	case failure != "":
		return Verdict{State: Failed, Reason: failure, Fix: "The server keeps trying.", retryPolicy: policyFor(argocd.IsOutage(failure)), undelivered: true}, true
	// Do not wait after a delete: it would delay the replacement's create.
	case f.Change.Object == nil:
		return Verdict{State: Deployed}, true
	case f.Answer.Record.Held[protocol.RecordKey(f.Change.ID)] && slices.ContainsFunc(f.own(), onSidecarRoute):
		v.Reason = "the change is held back, since it was written with refresh = false"
		v.Fix = "Apply its helmbridge_refresh, or run helmbridge refresh."
	case f.readsOtherKeys() && !waiting:
		return Verdict{State: NoEffect, Reason: "it reads none of the keys that changed", Fix: "Check the key's name.", Reached: max(f.Goal, Synced)}, true
	case waiting && f.App.Operation != nil:
		v = f.behindEarlierSync()
		v.undelivered = true
	case waiting, f.showsOtherCommit():
		v = f.unanswered()
	default:
		return Verdict{}, false
	}
	return v, true
}

// showsOtherCommit catches a comparison from Argo CD's cached references, after a refresh that could not reach the server.
func (f Facts) showsOtherCommit() bool {
	isLatest := f.Answer.Record.Objects[protocol.RecordKey(f.Change.ID)] == protocol.RecordVersion(f.Change.Object)
	return isLatest && slices.ContainsFunc(f.own(), func(r argocd.Reference) bool {
		shown := f.App.Commit(r)
		return r.Route == argocd.RouteGit && !r.Pinned && !r.Misspelt && shown != "" && shown != gitcommit.New(f.Change.Object.Data).ID
	})
}

// checkServerAck decides while the server has not answered that it has seen the change.
func (a Answer) checkServerAck(change *Change) (Verdict, bool) {
	v := Verdict{State: Unconfirmed, undelivered: true}
	switch {
	case a.Err != nil:
		v.Reason = a.Err.Error()
		v.retryPolicy = policyFor(argocd.IsOutage(v.Reason))
	case a.Server.Problem != "":
		v.State = Failed
		v.Reason = fmt.Sprintf("%s cannot deliver: %s", a.Server, a.Server.Problem)
		v.retryPolicy = policyFor(argocd.IsOutage(v.Reason))
	case a.Server.Watches(change.ID) && !a.Record.HasSeen(change.ID, change.Object):
		v.Reason = fmt.Sprintf("%s does not answer", a.Server)
		v.Fix = "Check that its pods run, and that they are as new as this provider. It delivers the change when it is back."
		v.retryPolicy = untilTimeout
	default:
		return Verdict{}, false
	}
	return v, true
}

func (f Facts) unanswered() Verdict {
	v := Verdict{State: Unconfirmed, Reason: "Argo CD has not rendered the change yet", retryPolicy: untilTimeout, undelivered: true}
	v.Fix = "Check that the application controller and the helmbridge server run."
	if !f.App.Idle() {
		v.retryPolicy = whileRendering
	}
	return v
}

func onSidecarRoute(r argocd.Reference) bool { return r.Route == argocd.RouteSidecar }

// render decides unless the status shows a render of the current sources.
func (f Facts) render() (Verdict, bool) {
	failure := f.App.RenderError()
	switch {
	// The server may be trying a failed render again, so its own requests say nothing of the status.
	case f.Change == nil && !f.App.Idle(), !f.App.ComparedToSpec() && !f.App.Rejected():
		return f.unanswered(), true
	case failure == nil:
		return Verdict{}, false
	}
	v := Verdict{State: Failed, Reason: "it does not render: " + f.quoteRenderError(failure)}
	v.Fix = "Fix the values or the Application; helmbridge render --app NAME repeats the render."
	if strings.Contains(failure.Cause, "failed to get git client") {
		v.Fix = "Check that each ConfigMap exists and is granted, and that Argo CD can reach the server and log in there."
	}
	if failure.Outage || !failure.Lasting {
		v.retryPolicy = policyFor(failure.Outage)
	}
	if other := f.missingOther(failure.Cause); other != "" {
		v = Verdict{State: Unconfirmed, Reason: "it also needs " + other + ", which it cannot read yet", Fix: "Publish that too.", needsOther: true}
		if f.Goal > NoStage {
			v.retryPolicy = gracePeriod
		}
	}
	return v, true
}

// missingOther names another object for want of which a new object's consumer fails. The same apply may be about to write it.
func (f Facts) missingOther(cause string) string {
	for _, r := range f.References {
		said := []string{r.ID.String() + " does not exist", r.ID.String() + " is not granted"}
		if r.Route == argocd.RouteGit {
			said = []string{"failed to get git client for repo " + f.App.Sources()[r.Source].RepoURL}
		}
		if f.Change != nil && f.Change.New && r.ID != f.Change.ID && slices.ContainsFunc(said, func(text string) bool { return strings.Contains(cause, text) }) {
			return r.ID.String()
		}
	}
	return ""
}
