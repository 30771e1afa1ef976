package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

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
	partial := len(last.Operation.Sync.Resources) > 0 || last.Operation.Sync.Strategy.Apply != nil || strings.HasSuffix(last.Message, foundInPlace)
	return partial || slices.ContainsFunc(a.Status.Resources, isHook) || last.SyncResult != nil && slices.ContainsFunc(last.SyncResult.Resources, isHook)
}

// FoundInPlace reports whether the Application is Synced without a sync, as when it was made again over its workloads.
func (a *Application) FoundInPlace() bool {
	return a.Status.OperationState == nil && a.Operation == nil && a.Status.Sync.Status == StatusSynced && len(a.Status.Resources) > 0
}

// OnlyHooksCanDiffer reports whether the Application has hooks, and is Synced and at rest. Argo CD compares no hook,
// and its automated sync passes over what is Synced (autoSync in controller/appcontroller.go, 3.5).
func (a *Application) OnlyHooksCanDiffer() bool {
	return a.Operation == nil && a.Idle() && a.Status.Sync.Status == StatusSynced && a.HasHooks() && a.ComparedToSpec() && a.RenderError() == nil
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

// Retrying reports whether a sync that no person started has failed, and is being tried again.
func (a *Application) Retrying() bool {
	running := a.Status.OperationState
	return a.Operation != nil && a.Operation.InitiatedBy.Automated && running != nil && running.Phase == "Running" && running.RetryCount > 0
}

// RetryingOldCommit reports whether those retries are of a commit that one of the references has
// left behind. Without retry.refresh a sync keeps its revisions (processRequestedAppOperation in controller/appcontroller.go, 3.5).
func (a *Application) RetryingOldCommit(references []Reference) bool {
	running := a.Status.OperationState
	return a.Retrying() && running.SyncResult != nil && a.reportsCommitBeyond(references, running.SyncResult.All())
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
