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
)

const (
	defaultTimeout = 2 * time.Minute
	// briefTime is how long a fault may pass, and how long a wait without a goal goes on while nothing makes progress.
	briefTime = 10 * time.Second
	// renderTime is Argo CD's own limit for a render.
	renderTime = time.Minute
	// The pause between two readings grows with their cost, so that waiting does not slow the API server.
	minPause = 200 * time.Millisecond
	maxPause = 10 * time.Second
	// fewApplications are read one by one, and more by a list.
	fewApplications = 10
)

// Await returns once each consumer of the changes has come to an end, or nothing has made progress in time.
func (w *Watcher) Await(ctx context.Context, goal Stage, changes ...Change) Report {
	j := w.newJudging(ctx, w.Survey(ctx, time.Now()), goal, &liveObjects{}, changes...)
	j.explainMissingConsumers(ctx)
	for i, change := range changes {
		asksServer := slices.ContainsFunc(j.cases, func(c *consumerCase) bool { return c.Change.ID == change.ID && !c.follows() })
		if w.ExpectsServer && !asksServer && change.ID.Namespace == w.Scope.ValuesNamespace {
			j.cases = append(j.cases, &consumerCase{Facts: Facts{Change: &changes[i]}})
		}
	}
	for _, c := range j.cases {
		// One that follows the object's ref is written later, and has a verdict of its own. One that no controller has looked at may never be answered.
		if c.App != nil && (c.follows() || goal == NoStage && !c.App.Reconciled()) {
			c.Answer = w.plannedAnswer(ctx, j.survey, c.Change.ID)
			c.Verdict = Foresee(c.Facts)
			c.closed = true
		}
	}
	j.wait(ctx, nil)
	return j.report()
}

// Write is a write of an Application that the caller owns, which asked for a refresh.
type Write struct {
	App *argocd.Application
	// NewValues is set if its sources have changed, and EvenByHand waits for a person's sync too.
	NewValues, EvenByHand bool
	Timeout               time.Duration
}

// AwaitApplication judges a write, and does for it what the server does for a change of an object.
func (w *Watcher) AwaitApplication(ctx context.Context, goal Stage, write Write) Report {
	if goal == NoStage && !write.App.Reconciled() {
		return Report{}
	}
	if goal > NoStage {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, write.Timeout)
		defer cancel()
	}
	projects, _ := w.Scope.AppProjects(ctx, w.Client)
	c := &consumerCase{Facts: Facts{Goal: goal, App: write.App, EvenByHand: write.EvenByHand, Projects: projects}}
	j := &judging{Watcher: &Watcher{Client: w.Client, Timeout: write.Timeout}, goal: goal, cases: []*consumerCase{c}}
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
	report := j.report()
	// Most arguments are not meant to alter a manifest.
	report.Outcomes = slices.DeleteFunc(report.Outcomes, func(o Outcome) bool { return o.State == NoEffect && !write.NewValues })
	return report
}

// wait reads and judges until all cases are closed. It calls act, if given, after each reading.
func (j *judging) wait(ctx context.Context, act func()) {
	progressAt := time.Now()
	for open := j.open(); len(open) > 0; open = j.open() {
		began := time.Now()
		j.read(ctx, open)
		if act != nil {
			act()
		}
		if j.judge(open) {
			progressAt = time.Now()
		}
		pause := min(max(minPause, 8*time.Since(began)), maxPause)
		if len(j.open()) == 0 || began.Sub(progressAt) > j.limit() || !sleep(ctx, pause) {
			break
		}
	}
	j.blameObjects(context.WithoutCancel(ctx))
}

func (j *judging) open() []*consumerCase {
	return slices.DeleteFunc(slices.Clone(j.cases), func(c *consumerCase) bool { return c.closed })
}

// limit is how long the wait goes on without progress.
func (j *judging) limit() time.Duration {
	timeout := cmp.Or(j.Timeout, defaultTimeout)
	if j.goal > NoStage {
		return timeout
	}
	limit := briefTime
	for _, c := range j.open() {
		if c.patience == whileRendering {
			limit = renderTime
		} else if c.Answer.Server != nil && c.undelivered {
			limit = max(limit, briefTime+c.Answer.Server.Settle)
		}
	}
	return min(limit, timeout)
}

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
	apps, err := j.readApplications(ctx, targets)
	for _, c := range open {
		// A reading that was cut short says less than the one before.
		if ctx.Err() != nil && c.State != "" {
			continue
		}
		c.readErr = err
		if c.Change != nil {
			c.Answer = answers[c.Change.ID.Namespace]
		}
		switch {
		case c.App == nil || err != nil:
		case apps[c.App.Key()] != nil:
			j.update(c, apps[c.App.Key()])
		case c.Change == nil:
			c.readErr = errors.New("it has been deleted")
		default:
			j.cases = slices.DeleteFunc(j.cases, func(other *consumerCase) bool { return other == c })
		}
	}
}

// update drops a consumer that has ceased to be one.
func (j *judging) update(c *consumerCase, latest *argocd.Application) {
	if c.Change != nil && !reflect.DeepEqual(c.App.Spec, latest.Spec) {
		c.References = j.survey.References(latest)
	}
	c.App = latest
	if c.Change != nil && (len(c.own()) == 0 || latest.DeletionTimestamp != nil) {
		j.cases = slices.DeleteFunc(j.cases, func(other *consumerCase) bool { return other == c })
	}
}

func (j *judging) readApplications(ctx context.Context, targets map[string]kube.Target) (map[string]*argocd.Application, error) {
	apps := map[string]*argocd.Application{}
	if len(targets) > fewApplications {
		survey := j.Survey(ctx, time.Now())
		for _, app := range survey.Apps {
			apps[app.Key()] = app
		}
		return apps, survey.AppsErr
	}
	for key, target := range targets {
		app := &argocd.Application{}
		err := j.Client.Read(ctx, target, app)
		// The permission to list serves as well.
		if errors.Is(err, kube.ErrForbidden) {
			_, err = kube.List(ctx, j.Client, target, func(listed *argocd.Application) { app = listed })
		}
		if err != nil && !errors.Is(err, kube.ErrNotFound) {
			return nil, err
		}
		if app.Name != "" {
			apps[key] = app
		}
	}
	return apps, nil
}

// judge reports whether any case has made progress. It takes the steps of a RollingSync in order.
func (j *judging) judge(open []*consumerCase) (progress bool) {
	for _, c := range slices.SortedStableFunc(slices.Values(open), func(a, b *consumerCase) int { return a.step - b.step }) {
		before := c.Verdict
		c.Now = time.Now()
		c.StoppedAt = j.failedEarlierStep(c)
		switch {
		case c.readErr != nil:
			c.Verdict = Verdict{State: Unconfirmed, Reason: "it cannot be read: " + c.readErr.Error(), patience: untilTimeout, undelivered: true}
		case c.App == nil:
			c.Verdict, _ = c.Answer.silence(c.Change)
		default:
			c.Verdict = Judge(c.Facts)
		}
		if c.State != before.State || c.patience != before.patience {
			c.since = c.Now
		}
		c.closed = c.patience == final || c.patience == brief && c.Now.Sub(c.since) > briefTime
		progress = progress || c.closed || c.Reached > c.furthest
		c.furthest = max(c.furthest, c.Reached)
	}
	return progress
}

func (j *judging) failedEarlierStep(c *consumerCase) string {
	if c.step < 2 {
		return ""
	}
	rollout, _ := c.App.RolloutTarget()
	for _, other := range j.cases {
		if other.step > 0 && other.step < c.step && other.closed && (other.State == Failed || other.State == Blocked) {
			if its, _ := other.App.RolloutTarget(); its == rollout {
				return other.App.Key()
			}
		}
	}
	return ""
}

// blameObjects names the unhealthy objects of the first few Applications that are Synced and got no further.
func (j *judging) blameObjects(ctx context.Context) {
	blamed := map[string][]string{}
	for _, c := range j.cases {
		if c.Reached != Synced || !slices.Contains([]State{Failed, Blocked, Unconfirmed}, c.State) {
			continue
		}
		if _, known := blamed[c.App.Key()]; !known && len(blamed) < fewApplications {
			blamed[c.App.Key()] = unhealthy(ctx, j.Client, c.App)
		}
		c.Unhealthy = blamed[c.App.Key()]
		c.Verdict = Judge(c.Facts)
	}
}
