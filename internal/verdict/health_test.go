package verdict

import (
	"fmt"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

func found(phase workload.Phase, grace workload.Grace) workload.Finding {
	return workload.Finding{Resource: argocd.Resource{Kind: "Deployment", Name: "web"}, Phase: phase, Grace: grace, Detail: "why"}
}

func TestHealthAndWorkloadsTogether(t *testing.T) {
	synced := func(health string) string {
		return "status: {sync: {status: Synced}, health: {status: " + health + "}}"
	}
	syncing := func(retries int) string {
		return fmt.Sprintf("operation: {}\nstatus: {sync: {status: OutOfSync}, operationState: {phase: Running, retryCount: %d}}", retries)
	}
	hook := func(phase workload.Phase) workload.Finding {
		return workload.Finding{Resource: argocd.Resource{Kind: "Job", Name: "migrate", HookType: "PreSync"}, Phase: phase}
	}
	crash, rolling := found(workload.Failed, workload.NoGrace), found(workload.RollingOut, workload.NoGrace)
	type findings = []workload.Finding
	for name, c := range map[string]struct {
		goal      Stage
		app       string
		workloads findings
		state     State
		policy    retryPolicy
		reason    string
	}{
		"healthy":                     {Healthy, synced("Healthy"), findings{found(workload.Ready, 0)}, Deployed, final, ""},
		"a crash":                     {Healthy, synced("Progressing"), findings{rolling, crash}, Failed, final, "Deployment web (why)"},
		"a crash that Argo CD misses": {Healthy, synced("Healthy"), findings{crash}, Failed, final, "Deployment web (why)"},
		"a crash, only until synced":  {Synced, synced("Progressing"), findings{crash}, Deployed, final, ""},
		"a crash that holds a sync":   {Synced, syncing(0), findings{crash}, Failed, final, "Deployment web (why)"},
		"a missing image":             {Healthy, synced("Progressing"), findings{found(workload.Failed, workload.ShortGrace)}, Failed, podGracePeriod, "why"},
		"a first deployment":          {Healthy, synced("Progressing"), findings{found(workload.Failed, workload.UntilTimeout)}, Failed, untilTimeout, "why"},
		"a broken old pod":            {Healthy, synced("Progressing"), findings{found(workload.Blocked, workload.ShortGrace)}, Blocked, podGracePeriod, "why"},
		"a slow rollout":              {Healthy, synced("Progressing"), findings{rolling}, Progressing, untilTimeout, "why"},
		"a rollout, without a goal":   {NoStage, synced("Progressing"), findings{rolling}, Deployed, final, ""},
		"a stale status":              {Healthy, synced("Healthy"), findings{rolling}, Progressing, untilTimeout, "why"},
		"a health check of one's own": {Healthy, synced("Healthy"), findings{found(workload.Unready, 0)}, Deployed, final, ""},
		"unread workloads":            {Healthy, synced("Progressing"), findings{found(workload.Unknown, 0)}, Progressing, untilTimeout, "look at Deployment"},
		"a pause with an end":         {Healthy, synced("Suspended"), findings{found(workload.TimedPause, 0)}, Progressing, untilTimeout, "why"},
		"a pause without an end":      {Healthy, synced("Suspended"), findings{rolling, found(workload.Paused, 0)}, Blocked, final, "it is Suspended"},
		"a pause that has just ended": {Healthy, synced("Suspended"), findings{found(workload.Ready, 0)}, Blocked, gracePeriod, "it is Suspended"},
		"a running hook":              {Healthy, syncing(0), findings{hook(workload.RollingOut)}, Progressing, untilTimeout, "hook Job migrate"},
		"a failed hook":               {Healthy, syncing(1), findings{hook(workload.Failed)}, Failed, final, "hook Job migrate"},
		"another failure of a sync":   {Healthy, syncing(1), nil, Failed, untilTimeout, "trying again"},
		"a hook of an earlier sync":   {Healthy, synced("Healthy"), findings{hook(workload.Failed)}, Deployed, final, ""},
	} {
		t.Run(name, func(t *testing.T) {
			v := Judge(Facts{Goal: c.goal, App: application(t, c.app), Workloads: c.workloads})
			if v.State != c.state || v.retryPolicy != c.policy {
				t.Errorf("the verdict is %+v", v)
			}
			testenv.Contains(t, v.Reason, c.reason)
		})
	}
}
