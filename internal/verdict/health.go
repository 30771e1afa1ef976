package verdict

import (
	"cmp"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

func isAutoscaler(r argocd.Resource) bool { return r.Kind == "HorizontalPodAutoscaler" }

// health judges an Application that is Synced.
func (f Facts) health() Verdict {
	health := f.App.Status.Health.Status
	reason := strings.TrimSuffix("it is "+cmp.Or(health, "of unknown health")+": "+f.Change.hideInName(argocd.Abridge(f.Unhealthy)), ": ")
	asked := f.Goal == NoStage || f.Goal == Healthy
	switch {
	case asked && health == argocd.StatusSuspended:
		return Verdict{State: Blocked, Reason: reason, Fix: "Resume it, or wait only until it is synced.", Reached: Synced}
	// An autoscaler is Degraded until new pods have metrics, which can take a minute.
	case f.Goal == Healthy && health == argocd.StatusDegraded && len(f.resources(isAutoscaler)) > 0:
		return Verdict{State: Failed, Reason: reason, Fix: "AwaitBriefly at that object's events and logs.", Reached: Synced, retryPolicy: untilTimeout}
	case asked && health == argocd.StatusDegraded:
		return Verdict{State: Failed, Reason: reason, Fix: "AwaitBriefly at that object's events and logs.", Reached: Synced, retryPolicy: gracePeriod}
	case f.Goal == Healthy && health != argocd.StatusHealthy:
		return Verdict{State: Unconfirmed, Reason: reason, Fix: "AwaitBriefly at that object's events and logs.", Reached: Synced, retryPolicy: untilTimeout}
	// The server marks the last sync again when it repeats a delivery, so a sync that began after the write counts too.
	case f.outdated() && !f.Change.precedes(f.App.Status.OperationState.StartedAt.Time), f.hookSyncHadNoEffect():
		return Verdict{
			State: NoEffect, Reason: "it has rendered the change, and nothing that Argo CD compares differs", Reached: max(f.Goal, Synced),
			Fix: "Check that the chart knows the key, and that no later values file or ignoreDifferences hides it; helmbridge explain shows who wins.",
		}
	default:
		return Verdict{State: Deployed, Reached: max(f.Goal, Synced)}
	}
}
