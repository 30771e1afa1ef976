package verdict

import (
	"cmp"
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
}

// AwaitApplication judges a write, and does for it what the server does for a change of an object.
func (w *Watcher) AwaitApplication(ctx context.Context, goal Stage, write Write) Results {
	if goal == NoStage && !write.App.Reconciled() {
		return Results{}
	}
	projects, _ := w.Scope.AppProjects(ctx, w.Client)
	c := &consumerCase{Facts: Facts{Goal: goal, App: write.App, AwaitsManualSync: write.AwaitsManualSync, Projects: projects}}
	j := &judging{Watcher: w, goal: goal, timeout: write.Timeout, cases: []*consumerCase{c}}
	j.wait(ctx, func() {
		// Where a patch fails, the verdict says that no sync has begun, and the next reading tries again.
		switch app := c.App; {
		case write.NewValues && app.FoundInPlace() && app.Idle():
			marked, err := app.Refresh(ctx, w.Client, argocd.RefreshNormal, true)
			c.App = cmp.Or(marked, app)
			c.readErr = err
		case app.Retrying() && c.outdated():
			_, _ = app.StopSync(ctx, w.Client)
		case app.Automated() && app.OnlyHooksCanDiffer() && c.outdated() && projects.ClosedWindow(app, time.Now()) == nil:
			_, _ = app.StartSync(ctx, w.Client)
		}
	})
	report := j.results()
	// Most arguments are not meant to alter a manifest.
	report.Outcomes = slices.DeleteFunc(report.Outcomes, func(o Outcome) bool { return o.State == NoEffect && !write.NewValues })
	return report
}
