package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// member is an Application of a rollout, in one of these conditions.
func member(t *testing.T, name, condition string) *application {
	const outdated = "operationState: {message: 'helmbridge: synced with earlier values'}"
	status := map[string]string{
		"done":      "sync: {status: Synced}, health: {status: Healthy}",
		"awaited":   "sync: {status: Synced}, health: {status: Healthy}",
		"unhealthy": "sync: {status: Synced}, health: {status: Degraded}",
		"broken":    "conditions: [{type: ComparisonError}]",
		"rendered":  "sync: {status: OutOfSync}, " + outdated,
		"hooks":     "sync: {status: Synced}, health: {status: Healthy}, resources: [{hook: true}], " + outdated,
	}[condition]
	app := &application{observed: observed{Application: &argocd.Application{}}}
	testenv.Check(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: %s}, status: {%s}}", name, status), app.Application))
	if condition == "awaited" {
		app.State = app.Want(delivery.NewSync, delivery.Change)
	}
	return app
}

func TestPlanRollout(t *testing.T) {
	for _, c := range []struct {
		name, staging, prod string
		// more is further text of the rollout's status, and maxUpdate that of the second step.
		more, maxUpdate string
		// justSynced is set if the first step has synced an earlier change a moment ago.
		justSynced bool
		prodTurn   delivery.Turn
		restarted  string
	}{
		{name: "nothing has changed", staging: "done", prod: "done"},
		{name: "the first step renders first", staging: "awaited", prod: "awaited", prodTurn: delivery.AfterEarlierSteps},
		{name: "a broken step holds the next back", staging: "broken", prod: "awaited", prodTurn: delivery.AfterEarlierSteps},
		{name: "the next renders, and nothing restarts yet", staging: "rendered", prod: "awaited"},
		{
			name: "the set's controller has not seen the render", staging: "rendered", prod: "awaited",
			more: "resources: [{name: staging, status: Synced}]", prodTurn: delivery.AfterEarlierSteps,
		},
		{name: "it may still act on the last sync", staging: "rendered", prod: "awaited", justSynced: true, prodTurn: delivery.AfterItsSync},
		{name: "all have rendered", staging: "rendered", prod: "rendered", prodTurn: delivery.InRollout, restarted: "staging prod"},
		{name: "a step that a person promotes", staging: "rendered", prod: "rendered", maxUpdate: "maxUpdate: 0", restarted: "staging"},
		{name: "hooks wait for the step before", staging: "unhealthy", prod: "hooks", prodTurn: delivery.InRollout},
		{name: "hooks are due", staging: "done", prod: "hooks", prodTurn: delivery.HooksDue},
		{name: "an earlier step runs only hooks", staging: "hooks", prod: "rendered", prodTurn: delivery.InRollout},
	} {
		t.Run(c.name, func(t *testing.T) {
			rollout := &argocd.Rollout{}
			testenv.Check(t, yaml.Unmarshal(fmt.Appendf(nil, `
spec: {strategy: {rollingSync: {steps: [{}, {%s}]}}}
status: {applicationStatus: [{application: staging, step: "1"}, {application: prod, step: "2"}], %s}`, c.maxUpdate, c.more), rollout))
			staging, prod := member(t, "staging", c.staging), member(t, "prod", c.prod)
			now := time.Now()
			if c.justSynced {
				staging.syncSeenAt = now.Add(-time.Second)
			}
			places := map[*application]rolloutPlace{}
			var names []string
			for _, app := range planRollout(rollout, []*application{prod, staging}, now, places) {
				names = append(names, app.Name)
			}
			if restarted := strings.Join(names, " "); restarted != c.restarted || places[prod].turn != c.prodTurn {
				t.Errorf("it restarts %q, and prod has %+v", restarted, places[prod])
			}
		})
	}
}
