package verdict

import (
	"context"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// Write is a write of an Application that the caller owns, which asked for a refresh.
type Write struct {
	App *argocd.Application
	// NewValues is set if its sources have changed, and AwaitsManualSync waits for a person's sync too.
	NewValues, AwaitsManualSync bool
	Timeout                     time.Duration
	// Step is the writer's own part after each reading. It reports whether it has more to do.
	Step func(context.Context, *argocd.Application) (busy bool, err error)
	// Baseline is nil for a new Application. Children is as in a Change.
	Baseline Baseline
	Children map[string]bool
}

// AwaitApplication judges a write.
func (w *Watcher) AwaitApplication(ctx context.Context, goal Stage, write Write) Results {
	if goal == NoStage && !write.App.Reconciled() {
		return Results{}
	}
	projects, _ := w.Scope.AppProjects(ctx, w.Client)
	c := &consumerCase{Facts: Facts{Goal: goal, App: write.App, AwaitsManualSync: write.AwaitsManualSync, Projects: projects}}
	c.HookUsesChange = w.hookChanges(write.App)
	c.origin = newOrigin(nil, write.Baseline, write.Children)
	j := w.newJudging(ctx, nil, goal, &liveObjects{})
	j.timeout = write.Timeout
	j.cases = []*consumerCase{c}
	j.wait(ctx, func() {
		if !c.closed && c.readErr == nil && ctx.Err() == nil {
			c.Delivering, c.readErr = write.Step(ctx, c.App)
		}
	})
	report := j.results()
	// Most arguments are not meant to alter a manifest.
	report.Outcomes = slices.DeleteFunc(report.Outcomes, func(o Outcome) bool { return o.State == NoEffect && !write.NewValues })
	return report
}
