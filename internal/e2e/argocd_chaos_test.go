//go:build argocd

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDChaos mixes changes, reverts, rollbacks, recreations and faults. HELMBRIDGE_CHAOS is "SEED STEPS"; by default the seed is the commit's.
func TestArgoCDChaos(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	var seed uint64
	steps := 30
	if setting := os.Getenv("HELMBRIDGE_CHAOS"); setting != "" {
		testenv.Must(fmt.Sscan(setting, &seed, &steps))(t)
	} else {
		commit := testenv.Must(exec.Command("git", "rev-parse", "HEAD").Output())(t)
		seed = testenv.Must(strconv.ParseUint(string(commit[:8]), 16, 64))(t)
	}
	t.Logf(`HELMBRIDGE_CHAOS="%d %d"`, seed, steps)
	startArgoCD(t).run(t, []namedScenario{{"steps", func(s *argoScenario) {
		c := &chaos{argoScenario: s, random: rand.New(rand.NewPCG(seed, seed)), written: []int{0}, version: "6.7.1", counts: map[string]int{}}
		c.run(steps)
	}}})
}

type chaos struct {
	*argoScenario
	random *rand.Rand
	// written are the tags in the order of their writes. A revert repeats one.
	written    []int
	serverDown bool
	// version is that of the chart, as the ApplicationSet has it.
	version string
	// excused counts the older values that were deployed while no server ran, or just after Redis went back.
	excused int
	counts  map[string]int
	// causes counts what may lead to a sync since all was last at rest. syncsAtRest is what each Application's history counted then.
	causes      int64
	syncsAtRest map[string]int64
}

var chaosApps = []string{"chaos-git", "chaos-sidecar", "chaos-healing", "chaos-staging", "chaos-prod"}

var chartVersion = regexp.MustCompile(`6\.7\.[12]`)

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
	c.edit("still", "tag: still")
	bystanders := c.onBothRoutes("still")
	c.has("still", bystanders...)
	hotfixStays := c.hotfix(bystanders...)
	c.settle()
	type action struct {
		name string
		do   func()
	}
	var actions []action
	for _, a := range []struct {
		action
		weight int
	}{
		{action{"change", c.change}, 8}, {action{"revert", c.revert}, 4}, {action{"apply", c.apply}, 6}, {action{"rollback", c.rollback}, 8},
		{action{"recreation", c.recreate}, 4}, {action{"server", c.killOrStartServer}, 4}, {action{"redis", c.killRedis}, 3},
		{action{"repo-server", c.repoServerOutage}, 2}, {action{"snapshot", c.restoreRedis}, 2}, {action{"pause", c.pauseLeader}, 1},
		{action{"label", c.labelObjects}, 4}, {action{"quiet fault", c.quietFault}, 2},
	} {
		actions = append(actions, slices.Repeat([]action{a.action}, a.weight)...)
	}
	for step := range steps {
		action := actions[c.random.IntN(len(actions))]
		c.counts[action.name]++
		action.do()
		c.checkSyncs()
		c.hasNow("hotfix", bystanders...)
		if c.t.Failed() {
			c.t.Fatalf("at step %d, %s; written: %v", step, action.name, c.written)
		}
	}
	c.settle()
	hotfixStays("the run")
	c.t.Logf("%d steps: %v", steps, c.counts)
	c.checkOrder()
	c.t.Logf("a workload went back to an older value %d times while no server ran, or just after Redis went back", c.excused)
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

// checkSyncs fails if there were more syncs than causes. One cause gives one sync, and each that overlaps another can also repeat one.
// A RollingSync repeats syncs by itself, so it is left out.
func (c *chaos) checkSyncs() {
	for name, before := range c.syncsAtRest {
		if syncs := c.syncs(name) - before; syncs > max(0, 2*c.causes-1) {
			c.t.Errorf("%s synced %d times for %d causes", name, syncs, c.causes)
		}
	}
}

// interrupt is for a fault, which is a cause only if it can hit a delivery.
func (c *chaos) interrupt() {
	if c.causes > 0 {
		c.causes++
	}
}

func (c *chaos) willWrite(tag int) {
	c.written = append(c.written, tag)
	c.causes++
}

func (c *chaos) write(tag int) {
	c.willWrite(tag)
	c.edit("chaos", fmt.Sprintf("{tag: %q, hooks: []}", c.latest()))
}

func (c *chaos) change() { c.write(len(c.written)) }
func (c *chaos) revert() { c.write(c.written[max(0, len(c.written)-2)]) }

// apply must be green exactly if the server runs, and then it must be true.
func (c *chaos) apply() {
	c.willWrite(len(c.written))
	config := tagged("chaos", c.latest(), untilSynced)
	if c.serverDown {
		c.configure("timeout = 1")
		testenv.Contains(c.t, c.applyFails(config), ": unconfirmed")
		c.checkRed()
		return
	}
	c.configure("")
	c.terraform.Apply(config)
	c.counts["green"]++
	c.hasNow(c.latest(), chaosApps...)
	c.settle()
}

// checkRed fails if all workloads have the value of an apply that failed.
func (c *chaos) checkRed() {
	c.counts["red"]++
	if !slices.ContainsFunc(chaosApps, func(name string) bool { return c.live(name).Data["tag"] != c.latest() }) {
		c.t.Error("the apply failed, but all workloads have its value")
	}
}

func (c *chaos) rollback() {
	version := []string{"6.7.1", "6.7.2"}[c.random.IntN(2)]
	c.version = version
	c.causes++
	c.replace("applications", "chaos-git", "/spec/sources/0/targetRevision", version)
	c.replace("applications", chaosApps[1+c.random.IntN(2)], "/spec/source/targetRevision", version)
	c.replace("applicationsets", "chaos", "/spec/template/spec/source/targetRevision", version)
}

func (c *chaos) recreate() {
	name := chaosApps[c.random.IntN(3)]
	c.causes++
	// The new one counts its syncs from zero.
	c.syncsAtRest[name] -= c.syncs(name)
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
		c.interrupt()
		c.server.Kill()
	}
	c.serverDown = !c.serverDown
}

func (c *chaos) labelObjects() {
	c.label("configmaps", "chaos")
	c.label("configmaps", "still")
}

// quietFault publishes nothing, so no sync may follow.
func (c *chaos) quietFault() {
	c.settle()
	if c.random.IntN(2) == 0 {
		c.killOrStartServer()
	}
	c.restartRedis(false, c.labelObjects)
	c.settle()
}

func (c *chaos) killRedis() {
	c.interrupt()
	c.restartRedis(false, func() {
		if c.random.IntN(2) == 0 {
			c.change()
			c.interrupt()
		}
	})
}

// settle starts the server if need be, waits until nothing is under way, and counts the syncs anew from there.
func (c *chaos) settle() {
	if c.serverDown {
		c.killOrStartServer()
	}
	c.delivered()
	c.areAt(c.version, "chaos-staging", "chaos-prod")
	// A recreation puts these back to the first version.
	for _, name := range chaosApps[:3] {
		c.areAt(chartVersion.FindString(fmt.Sprint(testenv.Field(c.apps.Get(name), "spec"))), name)
	}
	c.has(c.latest(), chaosApps...)
	c.delivered()
	c.has(c.latest(), chaosApps...)
	c.checkSyncs()
	c.causes = 0
	c.syncsAtRest = map[string]int64{}
	for _, name := range chaosApps[:3] {
		c.syncsAtRest[name] = c.syncs(name)
	}
}

func (c *chaos) repoServerOutage() {
	c.settle()
	c.StopComponent(testenv.ArgoCDRepoServer)
	c.showErrors("chaos-git", "chaos-sidecar", "still-git", "still-sidecar")
	if c.random.IntN(2) == 0 {
		c.willWrite(len(c.written))
		c.configure("timeout = 2")
		c.applyFails(tagged("chaos", c.latest(), untilSynced))
		c.checkRed()
	}
	testenv.Check(c.t, c.StartComponent(c.t.Context(), testenv.ArgoCDRepoServer))
	c.settle()
}

func (c *chaos) pauseLeader() {
	c.settle()
	c.whilePaused(c.change)
	c.settle()
}

// restoreRedis brings back the renders from before a green apply.
func (c *chaos) restoreRedis() {
	c.settle()
	testenv.Check(c.t, c.redisClient().Save(c.t.Context()).Err())
	c.apply()
	c.checkOrder()
	// The old render can be deployed, and then needs another sync.
	c.causes += 2
	noticed := strings.Count(c.server.Log(), "gone back in time")
	c.restartRedis(true)
	testenv.Eventually(c.t, "the server has noticed", func() bool { return strings.Count(c.server.Log(), "gone back in time") > noticed })
	c.settle()
	c.excused = c.allRegressions()
}
