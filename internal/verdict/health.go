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
		return Verdict{State: Failed, Reason: reason, Fix: "Look at that object's events and logs.", Reached: Synced, retryPolicy: untilTimeout}
	case asked && health == argocd.StatusDegraded:
		return Verdict{State: Failed, Reason: reason, Fix: "Look at that object's events and logs.", Reached: Synced, retryPolicy: gracePeriod}
	case f.Goal == Healthy && health != argocd.StatusHealthy:
		return Verdict{State: Unconfirmed, Reason: reason, Fix: "Look at that object's events and logs.", Reached: Synced, retryPolicy: untilTimeout}
	default:
		return f.effect()
	}
}
