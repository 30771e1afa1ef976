package argocd

// HookFailed reports whether this entry in the result of a sync is a hook that has failed.
func (r Resource) HookFailed() bool {
	return r.HookType != "" && (r.HookPhase == "Failed" || r.HookPhase == "Error")
}

// UnfinishedHooks returns the hooks of the running or the last sync that have begun, and have not succeeded.
func (a *Application) UnfinishedHooks() (hooks []Resource) {
	last := a.Status.OperationState
	if last == nil || last.SyncResult == nil || last.Phase == "Succeeded" {
		return nil
	}
	for _, r := range last.SyncResult.Resources {
		if r.HookFailed() || r.HookType != "" && r.HookPhase == "Running" {
			hooks = append(hooks, r)
		}
	}
	return hooks
}

// InFirstSync reports whether no sync succeeded before the running or the last one.
func (a *Application) InFirstSync() bool {
	history := a.Status.History
	last := a.Status.OperationState
	if len(history) == 0 {
		return true
	}
	return history[len(history)-1].ID == 0 && last != nil && last.Phase == "Succeeded"
}
