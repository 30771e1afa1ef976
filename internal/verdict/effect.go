package verdict

import (
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// effect judges what the change did to an Application that has reached the goal.
func (f Facts) effect() Verdict {
	v := Verdict{State: Deployed, Reached: max(f.Goal, Synced)}
	// The server also marks a sync that it cannot trust, which may have begun after the write or have found its commit.
	neverSynced := f.outdated() && !f.Change.precedes(f.App.Status.OperationState.StartedAt.Time) && !f.App.SyncFoundCommits(f.own())
	switch {
	// Only the server and helmbridge_application start a sync for hooks alone.
	case f.Child && neverSynced && f.App.HasHooks():
		v.Reason = "its spec has changed, but nothing that Argo CD compares differs, so its hooks have not run"
		v.Fix = "Sync it, if a hook uses the new value."
	case f.Child, f.Change.OnlyAllowedOverrides():
	case neverSynced, f.hookSyncHadNoEffect():
		v.State = NoEffect
		v.Reason = "it has rendered the change, and nothing that Argo CD compares differs"
		v.Fix = "Check that the chart knows the key, and that no later values file or ignoreDifferences hides it; helmbridge explain shows who wins."
	case f.syncedForHooks() && f.changesValues() && !f.HookUsesChange:
		v.Reason = "only its hooks ran, since nothing that Argo CD compares differs"
		v.Fix = "Unless a hook uses the value, check that the chart knows the key. With argocd.preview set, the plan tells which."
		v.onlyHooks = true
	}
	if excluded := f.App.ExcludedResources(); len(excluded) > 0 {
		rest := "Argo CD's settings exclude " + f.Change.hideInName(argocd.Abridge(excluded)) + ", so no change of that is applied"
		v.Reason = strings.TrimPrefix(v.Reason+". "+rest, ". ")
		v.Fix = strings.TrimSpace(v.Fix + " Take that kind out of resource.exclusions in argocd-cm, or out of the chart.")
		v.onlyHooks = false
	}
	return v
}

// syncedForHooks reports whether the last sync was ours, which we start only where nothing but hooks can differ.
func (f Facts) syncedForHooks() bool {
	last := f.App.Status.OperationState
	return last != nil && last.Operation.InitiatedBy.Username == argocd.PluginName
}

func (f Facts) changesValues() bool { return f.Change == nil || len(f.changedKeys()) > 0 }

func (f Facts) changedKeys() []string {
	return slices.AppendSeq(slices.Clone(f.Change.RemovedKeys), maps.Keys(f.Change.Paths))
}

// hookSyncHadNoEffect reports whether the last sync was for hooks alone, and there were none or they may well lack the change.
func (f Facts) hookSyncHadNoEffect() bool {
	if !f.syncedForHooks() || !f.changesValues() {
		return false
	}
	brings := func(r argocd.Reference) bool {
		return slices.ContainsFunc(f.changedKeys(), r.Reads) && (f.FilesRead || !r.FileFollows)
	}
	return !f.App.HasHooks() || f.Change != nil && !slices.ContainsFunc(f.own(), brings)
}

// readsOtherKeys reports whether the change leaves alone all that the Application reads. The server then causes no sync.
func (f Facts) readsOtherKeys() bool {
	if f.Change == nil || f.Change.New || f.Change.Object == nil || len(f.changedKeys()) == 0 {
		return false
	}
	return !slices.ContainsFunc(f.own(), func(r argocd.Reference) bool { return slices.ContainsFunc(f.changedKeys(), r.Reads) })
}
