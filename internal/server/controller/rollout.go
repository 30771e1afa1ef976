package controller

import (
	"context"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// turn is what an ApplicationSet's RollingSync means for the delivery to one of its Applications.
type turn int

const (
	// anyTime is also the turn of every Application outside a rollout.
	anyTime turn = iota
	// afterEarlierSteps is for one whose earlier steps have not all rendered. The rollout would take those for finished.
	afterEarlierSteps
	// afterItsSync is for one that is about to sync an earlier change. Only its cached render keeps the new one from it.
	afterItsSync
	// inRollout is for one that has rendered, and that the rollout has yet to sync.
	inRollout
)

// reconcileRollouts restarts the rollouts that have a change to deploy, and returns the turn of each of their Applications.
func (p pass) reconcileRollouts(ctx context.Context) map[*application]turn {
	members := map[kube.Target][]*application{}
	for app := range p.active {
		if target, ok := app.RolloutTarget(); ok && (app.need > nothing || lacksSync(app)) && !p.now.Before(app.notBefore) {
			members[target] = nil
		}
	}
	if len(members) == 0 {
		return nil
	}
	for _, app := range p.apps {
		target, _ := app.RolloutTarget()
		if _, wanted := members[target]; wanted && !app.gone && len(app.references) > 0 {
			members[target] = append(members[target], app)
		}
	}
	turns := map[*application]turn{}
	for target, apps := range members {
		rollout, err := argocd.ReadRollout(ctx, p.Cluster, target)
		if err == nil {
			err = p.reconcileRollout(ctx, rollout, apps, turns)
		}
		for _, app := range apps {
			if p.active.Has(app) {
				p.noteFailure(ctx, app, err)
			}
		}
	}
	return turns
}

// lacksSync reports whether the Application has rendered a change that only a sync can deploy.
func lacksSync(app *application) bool {
	differs := app.Status.Sync.Status == argocd.StatusOutOfSync || app.OnlyHooksCanDiffer()
	return app.Operation == nil && differs && app.LastSyncOutdated(app.references)
}

// reconcileRollout lets the steps render in their order, and restarts the rollout once all have.
func (c *controller) reconcileRollout(ctx context.Context, rollout *argocd.Rollout, apps []*application, turns map[*application]turn) error {
	steps := map[int][]*application{}
	for _, app := range apps {
		steps[rollout.Step(app.Application)] = append(steps[rollout.Step(app.Application)], app)
	}
	var (
		// These tell of the steps that the loop has passed.
		unrendered bool
		broken     string
		unsynced   []*argocd.Application
	)
	for step := range len(rollout.Spec.Strategy.RollingSync.Steps) {
		for _, app := range steps[step+1] {
			switch {
			case app.awaited && (unrendered || broken != ""):
				turns[app] = afterEarlierSteps
				app.failure = broken
			case app.awaited && len(unsynced) > 0 && rollout.AboutToSync(app.Application):
				turns[app] = afterItsSync
			case lacksSync(app):
				turns[app] = inRollout
			}
		}
		for _, app := range steps[step+1] {
			if !app.awaited && app.RenderError() != nil {
				broken = fmt.Sprintf("an earlier step of its RollingSync, %s, does not render. Mend that first", app.Key())
			}
			unrendered = unrendered || app.awaited || !rollout.HasSeen(app.Application)
			if lacksSync(app) && rollout.Syncs(app.Application) {
				unsynced = append(unsynced, app.Application)
			}
		}
	}
	if unrendered {
		return nil
	}
	return rollout.Restart(ctx, c.Cluster, unsynced)
}
