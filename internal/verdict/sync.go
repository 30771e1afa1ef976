package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

// awaitsPerson is for an Application that nothing is known to sync.
func (f Facts) awaitsPerson() Verdict {
	if f.RolloutErr != nil {
		reason := "it cannot be told whether a RollingSync will sync it: " + f.RolloutErr.Error()
		return Verdict{State: Unconfirmed, Reason: reason, retryPolicy: policyFor(argocd.IsOutage(reason))}
	}
	return Verdict{State: WaitsForPerson, Reason: "it has no automated sync", Fix: "Sync it, to deploy the change.", Reached: Rendered}
}

func (f Facts) syncedManually() bool { return !f.App.Automated() && !f.Rolling }

// outdated reports whether the last sync was of something else than the change.
func (f Facts) outdated() bool {
	if f.Change == nil {
		last := f.App.Status.OperationState
		return f.App.LastSyncOutdated(nil) || last != nil && last.SyncResult != nil && !f.App.LastSyncedSpec()
	}
	return f.App.LastSyncOutdated(f.own())
}

// sync judges an Application that has rendered the change.
func (f Facts) sync() Verdict {
	app := f.App
	syncErr := app.SyncError()
	needsSync := app.Status.Sync.Status != argocd.StatusSynced || f.outdated() && app.HasHooks() && !f.Child
	var v Verdict
	switch {
	case f.Delivering && app.Operation == nil:
		return f.unanswered()
	case f.Goal == Rendered && (needsSync || app.Operation != nil):
		v = Verdict{State: Deployed}
	case app.SyncingOutdated(f.own()):
		return f.behindEarlierSync()
	case app.Operation != nil:
		v = f.runningSync()
	case needsSync:
		v = f.awaitedSync(syncErr)
	// A failed hook can leave every object Synced.
	case syncErr != nil && f.Goal != Rendered:
		v = f.failedSync("the sync failed: ", syncErr.Error())
	default:
		return f.health()
	}
	v.Reached = Rendered
	return v
}

func (f Facts) failedSync(intro, message string) Verdict {
	if fault, faulty := f.workloadFault(); faulty && fault.retryPolicy == final {
		return fault
	}
	return Verdict{State: Failed, Reason: intro + f.quoteSyncFailure(message), Fix: "Remove the cause, and publish a change or sync it again."}
}

// behindEarlierSync has reached no stage, so that it is told even without a goal.
func (f Facts) behindEarlierSync() Verdict {
	v := Verdict{State: Unconfirmed, Reason: "an earlier sync is still running, and the change comes after it" + f.syncMessage(), retryPolicy: untilTimeout}
	v.Fix = "A running hook and a person's sync are left to finish. Let it end, or terminate it."
	v.underWay = true
	return v
}

func (f Facts) runningSync() Verdict {
	running := cmp.Or(f.App.Status.OperationState, &argocd.OperationState{})
	fault, faulty := f.workloadFault()
	underWay := f.findings(workload.RollingOut, workload.TimedPause)
	switch message := strings.ToLower(running.Message); {
	case strings.Contains(message, "blocked by sync window"):
		return Verdict{State: Blocked, Reason: "a sync window holds its sync", Fix: "The change arrives when the window opens."}
	case strings.Contains(message, "waiting for pruning confirmation"):
		return Verdict{State: Blocked, Reason: "its sync waits until somebody confirms the pruning of " + argocd.Abridge(f.toPrune()), Fix: "Confirm it."}
	case faulty:
		return fault
	case running.RetryCount > 0:
		return f.failedSync("its sync has failed, and Argo CD is trying again: ", running.Message).within(untilTimeout)
	case len(underWay) > 0:
		return progressing("its sync is still running: " + f.describe(underWay) + f.unseenNote())
	case running.Phase == "Running":
		return progressing("its sync is still running" + f.syncMessage() + f.unseenNote())
	default:
		return Verdict{State: Unconfirmed, Reason: "its sync is still running" + f.syncMessage(), Fix: "Look at it in Argo CD.", retryPolicy: untilTimeout}
	}
}

// awaitedSync judges an Application that needs a sync, and has none running.
func (f Facts) awaitedSync(syncErr error) Verdict {
	window := f.Projects.ClosedWindow(f.App, f.Now)
	switch {
	case f.syncedManually() && !f.AwaitsManualSync && syncErr == nil:
		return f.awaitsPerson()
	// A closed window leaves the error of an earlier sync in place.
	case window != nil && !f.syncedManually() && (syncErr == nil || f.outdated()):
		return Verdict{State: Blocked, Reason: "a sync window is closed: " + window.String(), Fix: "The change arrives when it opens, or with a sync by hand."}
	case syncErr != nil:
		return f.failedSync("the sync failed: ", syncErr.Error())
	case f.onlyPruningIsLeft():
		return Verdict{State: Blocked, Reason: "Argo CD may not prune " + argocd.Abridge(f.toPrune()), Fix: "Delete it, or sync with pruning."}
	case f.StoppedAt != "":
		return Verdict{State: Blocked, Reason: "its RollingSync has stopped at " + f.StoppedAt, Fix: "Fix that step."}
	}
	v := Verdict{State: Unconfirmed, Reason: "its sync has not begun", Fix: "Look at it in Argo CD.", retryPolicy: untilTimeout}
	switch {
	case f.syncedManually():
		v.Reason = "it has no automated sync, and nobody has synced it"
		v.Fix = "Sync it, or give it syncPolicy.automated."
	case !f.outdated() && f.App.LastSyncedSpec():
		v.Reason = "it stays OutOfSync after its sync: " + argocd.Abridge(f.resources(func(r argocd.Resource) bool { return r.Status == argocd.StatusOutOfSync }))
		v.Fix = "If the chart or a controller changes a field each time, list it under ignoreDifferences."
	case f.Rolling:
		v.Reason = "it waits for its turn in a RollingSync"
	}
	return v
}

func (f Facts) resources(selects func(argocd.Resource) bool) []string {
	var names []string
	for _, r := range f.App.Status.Resources {
		if !r.Hook && selects(r) {
			names = append(names, f.Change.hideInName(r.String()))
		}
	}
	return names
}

func (f Facts) toPrune() []string {
	return f.resources(func(r argocd.Resource) bool { return r.RequiresPruning })
}

// onlyPruningIsLeft reports whether all that differs is objects that an automated sync leaves in place.
func (f Facts) onlyPruningIsLeft() bool {
	others := f.resources(func(r argocd.Resource) bool { return r.Status == argocd.StatusOutOfSync && !r.RequiresPruning })
	if len(f.toPrune()) == 0 || len(others) > 0 || f.App.Status.Sync.Status != argocd.StatusOutOfSync {
		return false
	}
	last := f.App.Status.OperationState
	skipped := !f.outdated() && f.App.LastSyncedSpec() &&
		slices.ContainsFunc(last.SyncResult.Resources, func(r argocd.Resource) bool { return r.Status == "PruneSkipped" })
	return skipped || f.App.Automated() && !f.App.Prunes()
}
