package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// setControllerLag is how long the ApplicationSet controller may take to act on a sync. Until then it may start the next
// step, or repeat one, although its status does not say so.
const setControllerLag = 5 * time.Second

// rolloutPlace is where an Application stands in its ApplicationSet's RollingSync.
type rolloutPlace struct {
	turn delivery.Turn
	// syncs is set if the rollout starts its syncs, and canSync if all earlier steps have finished too.
	syncs, canSync bool
}

// reconcileRollouts restarts the rollouts that have a change to deploy, and replaces the turn of each of their Applications.
func (p pass) reconcileRollouts(ctx context.Context) map[*application]rolloutPlace {
	members := map[kube.Target][]*application{}
	for app := range p.active {
		concerned := app.Phase != delivery.AtRest || lacksSync(app) || app.WaitsForHealth()
		if target, ok := app.RolloutTarget(); ok && concerned && !p.now.Before(app.NotBefore) {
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
	places := map[*application]rolloutPlace{}
	for target, apps := range members {
		rollout, err := argocd.ReadRollout(ctx, p.Cluster, target)
		if err == nil {
			err = rollout.Restart(ctx, p.Cluster, planRollout(rollout, apps, p.now, places))
		}
		for _, app := range apps {
			if p.active.Has(app) {
				p.noteFailure(ctx, app, err)
			}
		}
	}
	return places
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
	if !app.Awaited() && app.RenderError() != nil {
		e.broken = fmt.Sprintf("an earlier step of its RollingSync, %s, does not render. Fix that first", app.Key())
	}
	busy := lacksSync(app) || app.Operation != nil || app.SyncError() != nil
	e.unrendered = e.unrendered || app.Awaited() || !rollout.HasSeen(app.Application)
	e.unsynced = e.unsynced || lacksSync(app)
	e.unfinished = e.unfinished || busy || app.Status.Health.Status != argocd.StatusHealthy
	e.runsHooks = e.runsHooks || busy && app.Status.Sync.Status == argocd.StatusSynced
}

// planRollout lets the steps render in their order. Once all have, it returns the Applications for which the rollout must start again.
func planRollout(rollout *argocd.Rollout, apps []*application, now time.Time, places map[*application]rolloutPlace) (restarted []*argocd.Application) {
	justSynced := slices.ContainsFunc(apps, func(app *application) bool { return now.Sub(app.syncSeenAt) < setControllerLag })
	steps := map[int][]*application{}
	for _, app := range apps {
		step := rollout.Step(app.Application)
		steps[step] = append(steps[step], app)
	}
	var earlier earlierSteps
	for step := range len(rollout.Spec.Strategy.RollingSync.Steps) {
		for _, app := range steps[step+1] {
			syncs := rollout.Syncs(app.Application)
			place := rolloutPlace{syncs: syncs, canSync: syncs && !earlier.unrendered && !earlier.unfinished}
			switch {
			case app.Awaited() && (earlier.unrendered || earlier.broken != ""):
				place.turn = delivery.AfterEarlierSteps
				app.failure = earlier.broken
			case app.Awaited() && earlier.unsynced && (justSynced || rollout.AboutToSync(app.Application)):
				place.turn = delivery.AfterItsSync
			case !lacksSync(app) || !syncs:
			case app.OnlyHooksCanDiffer() && place.canSync:
				place.turn = delivery.HooksDue
			default:
				place.turn = delivery.InRollout
				if !app.OnlyHooksCanDiffer() && !earlier.runsHooks {
					restarted = append(restarted, app.Application)
				}
			}
			places[app] = place
		}
		for _, app := range steps[step+1] {
			earlier.add(rollout, app)
		}
	}
	if earlier.unrendered {
		return nil
	}
	return restarted
}
