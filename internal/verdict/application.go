package verdict

import (
	"context"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
)

// Write is a write of an Application that the caller owns, which asked for a refresh.
type Write struct {
	App *argocd.Application
	// NewValues is set if its sources have changed, and AwaitsManualSync waits for a person's sync too.
	NewValues, AwaitsManualSync bool
	Timeout                     time.Duration
}

// AwaitApplication judges a write, and does for it what the server does for a change of an object.
func (w *Watcher) AwaitApplication(ctx context.Context, goal Stage, write Write) Results {
	if goal == NoStage && !write.App.Reconciled() {
		return Results{}
	}
	projects, _ := w.Scope.AppProjects(ctx, w.Client)
	c := &consumerCase{Facts: Facts{Goal: goal, App: write.App, AwaitsManualSync: write.AwaitsManualSync, Projects: projects}}
	j := &judging{Watcher: w, goal: goal, timeout: write.Timeout, cases: []*consumerCase{c}}
	steps := &delivery.Write{Client: w.Client, Scope: w.Scope, Written: write.App, NewValues: write.NewValues}
	j.wait(ctx, func() {
		if c.readErr == nil && ctx.Err() == nil {
			c.Delivering, c.readErr = steps.Step(ctx, c.App)
		}
	})
	report := j.results()
	// Most arguments are not meant to alter a manifest.
	report.Outcomes = slices.DeleteFunc(report.Outcomes, func(o Outcome) bool { return o.State == NoEffect && !write.NewValues })
	return report
}
