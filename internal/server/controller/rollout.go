package controller

import (
	"context"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// turn is what an ApplicationSet's RollingSync means for the delivery to one of its Applications. Zero means nothing.
type turn int

const (
	// afterEarlierSteps is for one whose earlier steps have not all rendered. The rollout would take those for finished.
	afterEarlierSteps turn = iota + 1
	// afterItsSync is for one that is about to sync an earlier change. Only its cached render keeps the new one from it.
	afterItsSync
	// inRollout is for one that has rendered, and that the rollout has yet to sync.
	inRollout
	// hooksDue is for one whose turn has come, and that the rollout would pass over because only its hooks can differ.
	hooksDue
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

// earlierSteps sums up the steps of a rollout before the one at hand.
type earlierSteps struct {
	// unrendered is set until all have rendered and the ApplicationSet controller has seen that. broken says which does not render.
	unrendered bool
	broken     string
	// unsynced is set while one lacks its sync, and unfinished until all are also healthy.
	unsynced, unfinished bool
	// runsHooks is set while one needs a sync of which the rollout knows nothing, or has failed in it.
	runsHooks bool
}

func (e *earlierSteps) add(rollout *argocd.Rollout, app *application) {
	if !app.awaited && app.RenderError() != nil {
		e.broken = fmt.Sprintf("an earlier step of its RollingSync, %s, does not render. Mend that first", app.Key())
	}
	busy := lacksSync(app) || app.Operation != nil || app.SyncError() != nil
	e.unrendered = e.unrendered || app.awaited || !rollout.HasSeen(app.Application)
	e.unsynced = e.unsynced || lacksSync(app)
	e.unfinished = e.unfinished || busy || app.Status.Health.Status != argocd.StatusHealthy
	e.runsHooks = e.runsHooks || busy && app.Status.Sync.Status == argocd.StatusSynced
}

// reconcileRollout lets the steps render in their order, and restarts the rollout once all have.
func (c *controller) reconcileRollout(ctx context.Context, rollout *argocd.Rollout, apps []*application, turns map[*application]turn) error {
	steps := map[int][]*application{}
	for _, app := range apps {
		step := rollout.Step(app.Application)
		steps[step] = append(steps[step], app)
	}
	var earlier earlierSteps
	var restarted []*argocd.Application
	for step := range len(rollout.Spec.Strategy.RollingSync.Steps) {
		for _, app := range steps[step+1] {
			switch {
			case app.awaited && (earlier.unrendered || earlier.broken != ""):
				turns[app] = afterEarlierSteps
				app.failure = earlier.broken
			case app.awaited && earlier.unsynced && rollout.AboutToSync(app.Application):
				turns[app] = afterItsSync
			case !lacksSync(app) || !rollout.Syncs(app.Application):
			case app.OnlyHooksCanDiffer() && !earlier.unrendered && !earlier.unfinished:
				turns[app] = hooksDue
			default:
				turns[app] = inRollout
				if !app.OnlyHooksCanDiffer() && !earlier.runsHooks {
					restarted = append(restarted, app.Application)
				}
			}
		}
		for _, app := range steps[step+1] {
			earlier.add(rollout, app)
		}
	}
	if earlier.unrendered {
		return nil
	}
	return rollout.Restart(ctx, c.Cluster, restarted)
}
