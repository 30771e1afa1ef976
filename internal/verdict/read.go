package verdict

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
)

// read takes the servers' answers first, so that each Application is at least as new as what they say of it.
func (j *judging) read(ctx context.Context, open []*consumerCase) {
	answers := map[string]Answer{}
	targets := map[string]kube.Target{}
	for _, c := range open {
		if c.App != nil {
			targets[c.App.Key()] = c.App.Target()
		}
		if c.Change == nil {
			continue
		}
		if _, asked := answers[c.Change.ID.Namespace]; !asked {
			answers[c.Change.ID.Namespace] = j.answer(ctx, c.Change.ID.Namespace)
		}
	}
	apps, listed, err := j.readApplications(ctx, targets)
	j.rollouts = &once.Map[kube.Target, *argocd.Rollout]{}
	for _, c := range open {
		// A reading that was cut short says less than the one before.
		if ctx.Err() != nil && c.State != "" {
			continue
		}
		c.readErr = err
		c.unread = false
		if c.Change != nil {
			c.Answer = answers[c.Change.ID.Namespace]
		}
		switch {
		case c.App == nil || err != nil:
		case apps[c.App.Key()] != nil:
			j.update(c, apps[c.App.Key()])
			if c.RolloutErr != nil {
				j.readRollout(ctx, c)
			}
		case c.Change == nil && !c.Child:
			c.readErr = errors.New("it has been deleted")
		default:
			j.cases = slices.DeleteFunc(j.cases, func(other *consumerCase) bool { return other == c })
		}
	}
	j.growTree(ctx, open, listed)
}

// update drops a consumer that has ceased to be one.
func (j *judging) update(c *consumerCase, latest *argocd.Application) {
	if c.Change != nil && !reflect.DeepEqual(c.App.Spec, latest.Spec) {
		c.References = j.survey.References(latest)
	}
	c.App = latest
	if c.Child {
		c.Delivering = latest.Status.Sync.ComparedTo.Destination != latest.Spec.Destination && !latest.Rejected()
	}
	if c.Change != nil && (len(c.own()) == 0 || latest.DeletionTimestamp != nil) {
		j.cases = slices.DeleteFunc(j.cases, func(other *consumerCase) bool { return other == c })
	}
}

// readApplications also returns the survey, if it took one.
func (j *judging) readApplications(ctx context.Context, targets map[string]kube.Target) (map[string]*argocd.Application, *argocd.Survey, error) {
	apps := map[string]*argocd.Application{}
	if len(targets) > fewApplications {
		survey := j.Survey(ctx, time.Now())
		for _, app := range survey.Apps {
			apps[app.Key()] = app
		}
		return apps, survey, survey.AppsErr
	}
	for key, target := range targets {
		app := &argocd.Application{}
		err := j.Client.Read(ctx, target, app)
		// The permission to list serves as well.
		if errors.Is(err, kube.ErrForbidden) {
			_, err = kube.List(ctx, j.Client, target, func(listed *argocd.Application) { app = listed })
		}
		if err != nil && !errors.Is(err, kube.ErrNotFound) {
			return nil, nil, err
		}
		if app.Name != "" {
			apps[key] = app
		}
	}
	return apps, nil, nil
}

// readRollout finds out whether a RollingSync starts the Application's syncs.
func (j *judging) readRollout(ctx context.Context, c *consumerCase) {
	target, generated := c.App.RolloutTarget()
	if !generated {
		return
	}
	rollout, err := j.rollouts.Do(target, func() (*argocd.Rollout, error) { return argocd.ReadRollout(ctx, j.Client, target) })
	c.RolloutErr = err
	c.step = rollout.Step(c.App)
	// Without the permission to read the ApplicationSet, its last sync tells.
	last := cmp.Or(c.App.Status.OperationState, &argocd.OperationState{})
	c.Rolling = rollout.Syncs(c.App) || c.step == 0 && last.Operation.InitiatedBy.Username == "applicationset-controller"
}
