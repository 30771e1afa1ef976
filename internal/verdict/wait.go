package verdict

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

const (
	defaultTimeout = 2 * time.Minute
	// rolloutTimeout lets a Deployment's own deadline, ten minutes by default, speak first.
	rolloutTimeout = 11 * time.Minute
	podGraceTime   = 30 * time.Second
	// graceTime is how long a fault may pass, and how long a wait without a goal goes on while nothing makes progress.
	graceTime = 10 * time.Second
	// renderTime is Argo CD's own limit for a render.
	renderTime = time.Minute
	// The pause between two readings grows with their cost, so that waiting does not slow the API server.
	pausePerReading = 16
	minPause        = 200 * time.Millisecond
	// Its limit grows with the wait, so that only a long wait ends much later than it could.
	firstPauseLimit, lastPauseLimit = 10 * time.Second, time.Minute
	// fewApplications are read one by one, and more by a list.
	fewApplications = 10
)

// graceTimes say how long a verdict must last before it stands. Under any other policy it lasts until the time-out.
var graceTimes = map[retryPolicy]time.Duration{final: 0, gracePeriod: graceTime, podGracePeriod: podGraceTime}

// Wait says how far a change must get, and by when.
type Wait struct {
	Goal Stage
	// Timeout limits the whole wait. With zero, it ends only when nothing makes progress.
	Timeout time.Duration
}

// Await returns once each consumer of the changes has come to an end, or nothing has made progress in time.
func (w *Watcher) Await(ctx context.Context, wait Wait, changes ...Change) Results {
	goal := wait.Goal
	j := w.newJudging(ctx, w.Survey(ctx, time.Now()), goal, &liveObjects{}, changes...)
	j.timeout = wait.Timeout
	j.addSets(ctx)
	j.explainMissingConsumers(ctx)
	for i, change := range changes {
		asksServer := slices.ContainsFunc(j.cases, func(c *consumerCase) bool { return c.Change.ID == change.ID && !c.updatedByTerraform() })
		if w.ExpectsServer && !asksServer && change.ID.Namespace == w.Scope.ValuesNamespace {
			j.cases = append(j.cases, &consumerCase{Facts: Facts{Change: &changes[i]}})
		}
	}
	for _, c := range j.cases {
		// One that follows the object's ref is written later, and has a verdict of its own. One that no controller has looked at may never be answered.
		if c.App != nil && (c.updatedByTerraform() || goal == NoStage && !c.App.Reconciled()) {
			c.Answer = w.plannedAnswer(ctx, j.survey, c.Change.ID)
			c.Verdict = Predict(c.Facts)
			c.closed = true
		}
	}
	j.wait(ctx, nil)
	return j.results()
}

// wait reads and judges until all cases are closed. It calls act, if given, after each reading.
func (j *judging) wait(ctx context.Context, act func()) {
	if j.goal > NoStage && j.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, j.timeout)
		defer cancel()
	}
	defer j.rememberChildren()
	waitBegan := time.Now()
	progressAt := waitBegan
	for open := j.open(); len(open) > 0; open = j.open() {
		began := time.Now()
		j.read(ctx, open)
		if act != nil {
			act()
		}
		j.readWorkloads(ctx, open)
		// A reading that was cut short says less than the one before.
		if ctx.Err() != nil && !slices.ContainsFunc(open, func(c *consumerCase) bool { return c.State == "" }) {
			return
		}
		if j.judge(open) {
			progressAt = time.Now()
		}
		j.showProgress(ctx, open)
		left := time.Duration(math.MaxInt64)
		if deadline, limited := ctx.Deadline(); limited {
			left = time.Until(deadline)
		}
		pause := pauseAfter(time.Since(began), time.Since(waitBegan), left)
		if len(j.open()) == 0 || began.Sub(progressAt) > j.limit() || !sleep(ctx, pause) {
			break
		}
	}
}

// pauseAfter leaves time for one more reading before the wait's end, which would otherwise fail a change that has arrived in the pause.
func pauseAfter(reading, waited, left time.Duration) time.Duration {
	limit := min(max(firstPauseLimit, waited/4), lastPauseLimit)
	return max(minPause, min(pausePerReading*reading, limit, left-2*reading))
}

func (j *judging) open() []*consumerCase {
	return slices.DeleteFunc(slices.Clone(j.cases), func(c *consumerCase) bool { return c.closed })
}

// limit is how long the wait goes on without progress.
func (j *judging) limit() time.Duration {
	timeout := defaultTimeout
	// Silence counts from the end of a rollout or hook, after which Argo CD's status lags for a moment.
	if slices.ContainsFunc(j.open(), func(c *consumerCase) bool { return time.Since(c.underWayAt) < defaultTimeout }) {
		timeout = rolloutTimeout
	}
	timeout = cmp.Or(j.timeout, j.Timeout, timeout)
	if j.goal > NoStage {
		return timeout
	}
	limit := graceTime
	for _, c := range j.open() {
		if c.retryPolicy == whileRendering {
			limit = renderTime
		} else if c.Answer.Server != nil && c.undelivered {
			limit = max(limit, graceTime+c.Answer.Server.Settle)
		}
	}
	return min(limit, timeout)
}

// judge reports whether any case has made progress. It takes the steps of a RollingSync in order.
func (j *judging) judge(open []*consumerCase) (progress bool) {
	for _, c := range slices.SortedStableFunc(slices.Values(open), func(a, b *consumerCase) int { return a.step - b.step }) {
		before := c.Verdict
		c.Now = time.Now()
		c.StoppedAt = j.failedEarlierStep(c)
		switch {
		case c.readErr != nil:
			c.Verdict = Verdict{State: Unconfirmed, Reason: "it cannot be read: " + c.readErr.Error(), retryPolicy: untilTimeout, undelivered: true}
		case c.group != nil:
			c.Verdict = c.group.verdict
		case c.App == nil:
			c.Verdict, _ = c.Answer.checkServerAck(c.Change)
		default:
			c.Verdict = Judge(c.Facts)
		}
		if c.State != before.State || c.retryPolicy != before.retryPolicy {
			c.since = c.Now
		}
		if c.underWay {
			c.underWayAt = c.Now
		}
		grace, limited := graceTimes[c.retryPolicy]
		c.closed = limited && c.Now.Sub(c.since) >= grace
		progress = c.noteProgress() || progress
	}
	return progress
}

// noteProgress counts only a new maximum, so that a pod or a status that flaps cannot prolong the wait.
func (c *consumerCase) noteProgress() bool {
	readyPods := 0
	for _, found := range c.Workloads {
		readyPods += found.ReadyPods
	}
	pausing := c.App != nil && len(c.findings(workload.TimedPause)) > 0
	progress := c.closed || c.Reached > c.furthest || readyPods > c.readyPods || pausing
	c.furthest = max(c.furthest, c.Reached)
	c.readyPods = max(c.readyPods, readyPods)
	return progress
}

func (j *judging) showProgress(ctx context.Context, cases []*consumerCase) {
	for _, c := range cases {
		if c.subject() == "" || j.Progress == nil {
			continue
		}
		reason, _, _ := strings.Cut(c.Cause(), "\n")
		if line := strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", c.subject(), c.State, reason), ": "); line != c.shown {
			c.shown = line
			j.Progress(ctx, line)
		}
	}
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
