package verdict

import (
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

func isAutoscaler(r argocd.Resource) bool { return r.Kind == "HorizontalPodAutoscaler" }

// unhealthy decides for a Synced Application until it is healthy, by Argo CD's word and by what its workloads show.
func (f Facts) unhealthy() (Verdict, bool) {
	health := f.App.Status.Health.Status
	fault, faulty := f.workloadFault()
	rolling := f.findings(workload.RollingOut, workload.TimedPause)
	paused := len(f.findings(workload.Paused)) > 0
	v := Verdict{State: Failed, Reason: f.explainHealth(), Fix: "Look at that object's events and logs.", retryPolicy: untilTimeout}
	switch {
	case f.Goal != NoStage && f.Goal != Healthy:
		return Verdict{}, false
	case faulty && fault.retryPolicy == final:
		v = fault
	case health == argocd.StatusDegraded:
		// An autoscaler is Degraded until new pods have metrics, which can take a minute.
		if f.Goal == NoStage || len(f.resources(isAutoscaler)) == 0 {
			v.retryPolicy = gracePeriod
		}
		v.underWay = len(rolling) > 0
	case health == argocd.StatusSuspended && (paused || len(rolling) == 0):
		v = Verdict{State: Blocked, Reason: v.Reason, Fix: "Resume it, or wait only until it is synced."}
		// Argo CD may not have seen the end of a pause yet.
		if !paused && f.Goal == Healthy {
			v.retryPolicy = gracePeriod
		}
	case f.Goal == NoStage:
		return Verdict{}, false
	case faulty:
		v = fault
	case len(rolling) > 0:
		v = progressing(f.describe(rolling) + f.unseenNote())
	case health == argocd.StatusProgressing:
		v = progressing(v.Reason)
	case health != argocd.StatusHealthy:
		v.State = Unconfirmed
	default:
		return Verdict{}, false
	}
	v.Reached = Synced
	return v, true
}

// health judges an Application that is Synced.
func (f Facts) health() Verdict {
	if v, decided := f.unhealthy(); decided {
		return v
	}
	return f.effect()
}
