package verdict

import (
	"testing"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/workload"
)

func TestTimeWithoutProgress(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		name               string
		underWayAt         time.Time
		provider, resource time.Duration
		want               time.Duration
	}{
		{name: "silence", want: defaultTimeout},
		{name: "a rollout", underWayAt: now, want: rolloutTimeout},
		{name: "a hook that has just ended", underWayAt: now.Add(-5 * time.Second), want: rolloutTimeout},
		{name: "silence long after a hook", underWayAt: now.Add(-3 * time.Minute), want: defaultTimeout},
		{name: "the provider's time-out", underWayAt: now, provider: time.Minute, want: time.Minute},
		{name: "the resource's time-out", underWayAt: now, provider: time.Minute, resource: time.Hour, want: time.Hour},
	} {
		j := judging{Watcher: &Watcher{Timeout: c.provider}, goal: Healthy, timeout: c.resource, cases: []*consumerCase{{underWayAt: c.underWayAt}}}
		if got := j.limit(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestPauseBetweenReadings(t *testing.T) {
	const second = time.Second
	for _, c := range []struct {
		name                        string
		reading, waited, left, want time.Duration
	}{
		{"a quick reading", time.Millisecond, second, time.Hour, minPause},
		{"a list of a fleet", second / 2, second, time.Hour, 8 * second},
		{"a slow list, at first", 5 * second, 5 * second, time.Hour, firstPauseLimit},
		{"a slow list, later", 5 * second, 2 * time.Minute, time.Hour, 30 * second},
		{"a slow list, much later", 5 * second, time.Hour, time.Hour, lastPauseLimit},
		{"one more reading fits before the time-out", second, time.Minute, 7 * second, 5 * second},
		{"none fits", second, time.Minute, second, minPause},
	} {
		if got := pauseAfter(c.reading, c.waited, c.left); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOnlyANewMaximumOfReadyPodsIsProgress(t *testing.T) {
	c := &consumerCase{}
	for _, step := range []struct {
		ready    int
		progress bool
	}{{0, false}, {2, true}, {1, false}, {2, false}, {3, true}} {
		c.Workloads = []workload.Finding{{ReadyPods: step.ready}}
		if c.noteProgress() != step.progress {
			t.Errorf("%+v does not hold", step)
		}
	}
}
