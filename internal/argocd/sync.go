package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Operation is a request for a sync.
type Operation struct {
	Sync struct {
		Revisions
		Prune       bool     `json:"prune"`
		SyncOptions []string `json:"syncOptions,omitempty"`
		// A sync of some Resources, as selfHeal starts it, runs no hook. Nor does one whose strategy is Apply.
		Resources []struct{}                `json:"resources,omitempty"`
		Strategy  struct{ Apply *struct{} } `json:"syncStrategy,omitzero"`
	} `json:"sync"`
	InitiatedBy struct {
		Username string `json:"username"`
		// Automated subjects the sync to the project's sync windows.
		Automated bool `json:"automated"`
	} `json:"initiatedBy"`
	Retry json.RawMessage `json:"retry,omitempty"`
}

// HasHooks reports whether a hook is live or ran in the last sync, or that sync would not have run one. No status shows other hooks.
func (a *Application) HasHooks() bool {
	isHook := func(r Resource) bool { return r.Hook || r.HookType != "" }
	last := cmp.Or(a.Status.OperationState, &OperationState{})
	skippedHooks := len(last.Operation.Sync.Resources) > 0 || last.Operation.Sync.Strategy.Apply != nil
	incomplete := strings.HasSuffix(last.Message, foundInPlace) || strings.Contains(last.Message, "Operation terminated")
	ranHook := strings.HasSuffix(last.Message, resultsCleared) || last.SyncResult != nil && slices.ContainsFunc(last.SyncResult.Resources, isHook)
	return skippedHooks || incomplete || ranHook || slices.ContainsFunc(a.Status.Resources, isHook)
}

// FoundInPlace reports whether the Application is Synced without a sync, as when it was made again over its workloads.
func (a *Application) FoundInPlace() bool {
	return a.Status.OperationState == nil && a.Operation == nil && a.Status.Sync.Status == StatusSynced && len(a.Status.Resources) > 0
}

// OnlyHooksCanDiffer reports whether the Application has hooks, and is Synced and at rest. Argo CD compares no hook,
// and its automated sync passes over what is Synced (autoSync in controller/appcontroller.go, 3.5).
func (a *Application) OnlyHooksCanDiffer() bool {
	atRest := a.Operation == nil && a.Idle()
	rendered := a.ComparedToSpec() && a.RenderError() == nil
	return atRest && rendered && a.Status.Sync.Status == StatusSynced && a.HasHooks()
}

// StartSync starts the sync that the controller's automated sync would start.
func (a *Application) StartSync(ctx context.Context, client *kube.Client) (*Application, error) {
	policy := a.Spec.SyncPolicy
	operation := Operation{Retry: policy.Retry}
	if len(policy.Retry) == 0 {
		operation.Retry = json.RawMessage(`{"limit": 5}`)
	}
	operation.Sync.Revisions = a.Status.Sync.Revisions
	operation.Sync.Prune = a.Prunes()
	operation.Sync.SyncOptions = policy.SyncOptions
	operation.InitiatedBy.Username = PluginName
	operation.InitiatedBy.Automated = true
	// With the record of the last sync left in place, the controller takes its hooks for done and applies nothing.
	return a.patch(ctx, client, kube.PatchOperation{Op: "add", Path: "/operation", Value: operation},
		kube.PatchOperation{Op: "remove", Path: "/status/operationState"})
}

// automatedSync returns the running sync if no person started it, or nil.
func (a *Application) automatedSync() *OperationState {
	if running := a.Status.OperationState; a.Operation != nil && a.Operation.InitiatedBy.Automated && running != nil && running.Phase == "Running" {
		return running
	}
	return nil
}

// Retrying reports whether an automated sync has failed and is being tried again, and runs no hook at the moment.
func (a *Application) Retrying() bool {
	running := a.automatedSync()
	return running != nil && running.RetryCount > 0 && !strings.HasPrefix(running.Message, "waiting for completion of hook")
}

// WaitsForHealth reports whether an automated sync runs no hook, and only waits until a wave is healthy.
// That has no time-out by default, and no later sync starts (setRunningPhase in gitops-engine/pkg/sync/sync_context.go, 3.5).
func (a *Application) WaitsForHealth() bool {
	running := a.automatedSync()
	return running != nil && strings.HasPrefix(running.Message, "waiting for healthy state of")
}

// looksUpCommits reports whether the sync names no revisions, as that of a RollingSync, or has dropped them for a retry.
func (o *Operation) looksUpCommits(retries int) bool {
	var retry struct{ Refresh bool }
	_ = json.Unmarshal(o.Retry, &retry)
	// The record of a RollingSync keeps the revisions that an earlier sync named.
	byRollout := o.InitiatedBy.Username == "applicationset-controller"
	return byRollout || len(o.Sync.All()) == 0 || retry.Refresh && retries > 0
}

// MayMixCommits reports whether a sync may be looking up its commits. It does that for each source, so a change in between has it
// apply its first wave from one commit and record the next (GetRepoObjs in controller/state.go, 3.5).
func (a *Application) MayMixCommits() bool {
	last := cmp.Or(a.Status.OperationState, &OperationState{})
	pastFirstWave := last.Phase == "Running" && strings.HasPrefix(last.Message, "waiting for")
	return a.Operation != nil && a.Operation.looksUpCommits(last.RetryCount) && !pastFirstWave
}

// SyncFoundCommits reports whether the last sync looked up its commits, and found the present one for each of the references.
func (a *Application) SyncFoundCommits(references []Reference) bool {
	last := a.Status.OperationState
	if last == nil || last.SyncResult == nil || !last.Operation.looksUpCommits(last.RetryCount) {
		return false
	}
	lacks := func(r Reference) bool {
		return r.Route != RouteGit || !slices.Contains(last.SyncResult.All(), a.Commit(r))
	}
	return len(references) > 0 && !slices.ContainsFunc(references, lacks)
}

// SyncSettingsChanged reports whether an automated sync would now have other options than the last one had.
func (a *Application) SyncSettingsChanged() bool {
	last := a.Status.OperationState
	if last == nil || last.SyncResult == nil || !last.Operation.InitiatedBy.Automated && !last.Failed() {
		return false
	}
	policy := a.Spec.SyncPolicy
	sameMetadata := equality.Semantic.DeepEqual(last.SyncResult.ManagedNamespaceMetadata, policy.ManagedNamespaceMetadata)
	return !sameMetadata || !slices.Equal(last.Operation.Sync.SyncOptions, policy.SyncOptions) || a.Prunes() && !last.Operation.Sync.Prune
}

// StopSync ends the running sync, as the Terminate button does.
func (a *Application) StopSync(ctx context.Context, client *kube.Client) (*Application, error) {
	return a.patch(ctx, client, kube.PatchOperation{Op: "replace", Path: "/status/operationState/phase", Value: "Terminating"})
}

// SyncingOutdated reports whether the running sync is of other sources than the spec has, or of a commit that one of the references
// has left behind. Without retry.refresh a sync keeps its revisions (processRequestedAppOperation in controller/appcontroller.go, 3.5).
func (a *Application) SyncingOutdated(references []Reference) bool {
	running := a.Status.OperationState
	if a.Operation == nil || running == nil || running.SyncResult == nil || running.Phase != "Running" && running.Phase != "Terminating" {
		return false
	}
	return !a.LastSyncedSpec() || a.reportsCommitBeyond(references, running.SyncResult.All())
}
