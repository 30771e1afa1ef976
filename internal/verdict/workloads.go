package verdict

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

// readWorkloads comes after the Applications are read, so that the workloads are at least as new as their status.
func (j *judging) readWorkloads(ctx context.Context, open []*consumerCase) {
	byApp := map[*argocd.Application][]*consumerCase{}
	for _, c := range open {
		c.Workloads, c.Unseen = nil, nil
		if c.App != nil && c.readErr == nil && c.needsWorkloads() {
			byApp[c.App] = append(byApp[c.App], c)
		}
	}
	var group errgroup.Group
	group.SetLimit(fewApplications)
	for app, cases := range byApp {
		group.Go(func() error {
			snapshot := workload.Read(ctx, j.Client, app)
			for _, c := range cases {
				c.Workloads, c.Unseen = snapshot.Assess(time.Now()), snapshot.Unseen
			}
			return nil
		})
	}
	_ = group.Wait()
}

// needsWorkloads spares the requests wherever they could not change the verdict.
func (f Facts) needsWorkloads() bool {
	health := f.App.Status.Health.Status
	syncWaits := f.App.Operation != nil && strings.HasPrefix(cmp.Or(f.App.Status.OperationState, &argocd.OperationState{}).Message, "waiting for")
	switch {
	case f.Goal == Rendered:
		return false
	case len(f.App.UnfinishedHooks()) > 0, syncWaits && f.Goal > NoStage:
		return Judge(f).Reached >= Rendered
	case f.Goal == Healthy, f.Goal == NoStage && (health == argocd.StatusDegraded || health == argocd.StatusSuspended):
		return Judge(f).Reached >= Synced
	default:
		return false
	}
}

// findings selects by phase, and by default all that are not ready.
func (f Facts) findings(phases ...workload.Phase) []workload.Finding {
	// A hook counts only in a sync of the change, which is running or has failed.
	hooksCount := !f.outdated() && (f.App.Operation != nil || f.App.SyncError() != nil)
	return slices.DeleteFunc(slices.Clone(f.Workloads), func(found workload.Finding) bool {
		selected := slices.Contains(phases, found.Phase) || phases == nil && found.Phase > workload.Ready
		return !selected || found.HookType != "" && !hooksCount
	})
}

func (f Facts) describe(findings []workload.Finding) string {
	var names []string
	for _, found := range findings {
		names = append(names, f.Change.hideInName(found.String()))
	}
	return argocd.Abridge(names)
}

// workloadFault decides if a workload or a hook has failed, or is blocked. The fault with the shortest grace speaks first.
func (f Facts) workloadFault() (Verdict, bool) {
	faults := f.findings(workload.Failed, workload.Blocked)
	if len(faults) == 0 {
		return Verdict{}, false
	}
	slices.SortStableFunc(faults, func(a, b workload.Finding) int { return cmp.Compare(a.Grace, b.Grace) })
	v := Verdict{State: Failed, Reason: f.describe(faults), Fix: "Fix the values, or go back to the earlier ones.", underWay: true}
	v.retryPolicy = map[workload.Grace]retryPolicy{workload.ShortGrace: podGracePeriod, workload.UntilTimeout: untilTimeout}[faults[0].Grace]
	if faults[0].Phase == workload.Blocked {
		v.State = Blocked
		v.Fix = "Delete that pod. A StatefulSet replaces none while one is not ready."
	}
	return v, true
}

// progressing is the verdict on a rollout or a sync that is under way.
func progressing(reason string) Verdict {
	fix := "It may only be slow: wait again, or raise the timeout."
	return Verdict{State: Progressing, Reason: reason, Fix: fix, retryPolicy: untilTimeout, underWay: true}
}

// explainHealth names the objects that are to blame for Argo CD's health, or else those that may be, and what could not be seen.
func (f Facts) explainHealth() string {
	reason := "it is " + cmp.Or(f.App.Status.Health.Status, "of unknown health")
	if blamed := f.findings(); len(blamed) > 0 {
		// What is only under way comes last, since the list is abridged.
		underWay := func(found workload.Finding) bool { return found.Phase == workload.RollingOut }
		blamed = append(slices.DeleteFunc(blamed, underWay), f.findings(workload.RollingOut)...)
		return reason + ": " + f.describe(blamed)
	}
	if possible := f.findings(workload.Unknown); len(possible) > 0 {
		reason += ": look at " + f.describe(possible)
	}
	return reason + f.unseenNote()
}

func (f Facts) unseenNote() string {
	if len(f.Unseen) == 0 {
		return ""
	}
	return ". Not all of its workloads and pods could be seen: " + argocd.Abridge(f.Unseen)
}
