//go:build argocd

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDChaos mixes changes, reverts, rollbacks, recreations and kills. HELMBRIDGE_CHAOS is "SEED STEPS".
func TestArgoCDChaos(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	seed, steps := uint64(1), 30
	if setting := os.Getenv("HELMBRIDGE_CHAOS"); setting != "" {
		testenv.Must(fmt.Sscan(setting, &seed, &steps))(t)
	}
	startArgoCD(t).run(t, []namedScenario{{"steps", func(s *argoScenario) {
		c := &chaos{argoScenario: s, random: rand.New(rand.NewPCG(seed, seed)), written: []int{0}, counts: map[string]int{}}
		c.run(steps)
	}}})
}

type chaos struct {
	*argoScenario
	random *rand.Rand
	// written are the tags in the order of their writes. A revert repeats one.
	written    []int
	serverDown bool
	// excused counts the older values that were deployed while no server ran.
	excused int
	counts  map[string]int
}

var chaosApps = []string{"chaos-git", "chaos-sidecar", "chaos-healing", "chaos-staging", "chaos-prod"}

func (c *chaos) manifest(name string) string {
	switch name {
	case "chaos-git":
		return argoApplication(name, c.readingByGit("chaos"))
	case "chaos-healing":
		return argoApplication(name, strings.Replace(c.reading("chaos"), "prune: true", "selfHeal: true", 1))
	default:
		return argoApplication(name, c.reading("chaos"))
	}
}

func (c *chaos) latest() string { return strconv.Itoa(c.written[len(c.written)-1]) }

func (c *chaos) run(steps int) {
	c.terraform.Apply(tagged("chaos", "0"))
	for _, name := range chaosApps[:3] {
		c.Submit(c.t, "", c.manifest(name))
	}
	c.Submit(c.t, "", stagedSet("chaos", "chaos", "chaos", c.reading("{{object}}"), rollingSync))
	c.has("0", chaosApps...)
	actions := []struct {
		name string
		do   func()
	}{
		{"change", c.change}, {"change", c.change}, {"revert", c.revert}, {"apply", c.apply}, {"apply", c.apply},
		{"rollback", c.rollback}, {"rollback", c.rollback}, {"recreation", c.recreate}, {"server", c.killOrStartServer}, {"redis", c.killRedis},
	}
	for step := range steps {
		action := actions[c.random.IntN(len(actions))]
		c.counts[action.name]++
		action.do()
		if c.t.Failed() {
			c.t.Fatalf("at step %d, %s; written: %v", step, action.name, c.written)
		}
	}
	if c.serverDown {
		c.killOrStartServer()
	}
	c.delivered()
	c.has(c.latest(), chaosApps...)
	c.t.Logf("%d steps: %v", steps, c.counts)
	c.checkOrder()
	c.t.Logf("a workload went back to an older value %d times while no server ran", c.excused)
}

// checkOrder fails if a workload has gone back to an older value, other than between a kill of the server and its next delivery.
func (c *chaos) checkOrder() {
	if count := c.allRegressions(); count > c.excused {
		c.t.Errorf("a workload went back to an older value %d times while the server ran", count-c.excused)
	}
}

func (c *chaos) allRegressions() (count int) {
	for _, name := range chaosApps {
		count += c.regressions(name)
	}
	return count
}

// regressions counts the tags of a workload that cannot be matched, in order, with the writes.
func (c *chaos) regressions(name string) (count int) {
	position := 0
	for _, tag := range c.workloads.of(name) {
		number, _ := strconv.Atoi(tag)
		if ahead := slices.Index(c.written[position:], number); ahead >= 0 {
			position += ahead
		} else {
			count++
		}
	}
	return count
}

func (c *chaos) write(tag int) {
	c.written = append(c.written, tag)
	c.edit("chaos", fmt.Sprintf("{tag: %q, hooks: []}", c.latest()))
}

func (c *chaos) change() { c.write(len(c.written)) }
func (c *chaos) revert() { c.write(c.written[max(0, len(c.written)-2)]) }

// apply must be green exactly if the server runs, and then it must be true.
func (c *chaos) apply() {
	c.written = append(c.written, len(c.written))
	config := tagged("chaos", c.latest(), untilSynced)
	if c.serverDown {
		c.configure("timeout = 1")
		testenv.Contains(c.t, c.applyFails(config), ": unconfirmed")
		return
	}
	c.configure("")
	c.terraform.Apply(config)
	c.counts["green"]++
	c.hasNow(c.latest(), chaosApps...)
}

func (c *chaos) rollback() {
	version := []string{"6.7.1", "6.7.2"}[c.random.IntN(2)]
	c.replace("applications", "chaos-git", "/spec/sources/0/targetRevision", version)
	c.replace("applications", chaosApps[1+c.random.IntN(2)], "/spec/source/targetRevision", version)
	c.replace("applicationsets", "chaos", "/spec/template/spec/source/targetRevision", version)
}

func (c *chaos) recreate() {
	name := chaosApps[c.random.IntN(3)]
	testenv.Check(c.t, c.apps.API.Delete(c.t.Context(), name, metav1.DeleteOptions{}))
	if c.random.IntN(2) == 0 {
		c.change()
	}
	c.Submit(c.t, "", c.manifest(name))
}

func (c *chaos) killOrStartServer() {
	if c.serverDown {
		c.restartServer()
		c.delivered()
		c.has(c.latest(), chaosApps...)
		c.excused = c.allRegressions()
	} else {
		c.checkOrder()
		c.server.Kill()
	}
	c.serverDown = !c.serverDown
}

func (c *chaos) killRedis() {
	c.StopComponent(testenv.ArgoCDRedis)
	if c.random.IntN(2) == 0 {
		c.change()
	}
	testenv.Check(c.t, c.StartComponent(c.t.Context(), testenv.ArgoCDRedis))
}
