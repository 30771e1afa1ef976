package workload

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// The sync began at 12:00, and it is 12:05.
var (
	syncStart = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	now       = syncStart.Add(5 * time.Minute)
)

func at(clock string) string { return `"2026-01-01T` + clock + `Z"` }

// object is named web, and is of the generation and revision 2 unless its manifest says otherwise.
func object(t *testing.T, kind, manifest string, pods ...string) Object {
	group, kind, _ := strings.Cut(kind, "/")
	o := Object{Resource: argocd.Resource{Group: group, Kind: kind, Name: "web"}, Live: &unstructured.Unstructured{}, NewReplicaSet: "new"}
	text := fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {uid: new, generation: 2, creationTimestamp: %s,
	  annotations: {%s: "2", %s: "2"}}, %s}`, group, kind, at("12:00:01"), deploymentRevision, daemonSetGeneration, manifest)
	testenv.Check(t, json.Unmarshal(testenv.Must(yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " "))))(t), o.Live))
	for _, text := range pods {
		var pod corev1.Pod
		testenv.Check(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &pod))
		o.Pods = append(o.Pods, pod)
	}
	return o
}

// pod is of the present revision of any kind, and has one container with this status.
func pod(container string) string {
	ready := map[bool]string{true: "True", false: "False"}[strings.Contains(container, "ready: true")]
	return fmt.Sprintf(`{metadata: {name: web-0, creationTimestamp: %s, ownerReferences: [{uid: new, controller: true}],
	  labels: {controller-revision-hash: r2, pod-template-generation: "2", rollouts-pod-template-hash: r2}},
	  spec: {containers: [{name: main}]}, status: {conditions: [{type: Ready, status: %q}], containerStatuses: [{name: main, %s}]}}`,
		at("12:00:01"), ready, container)
}

// earlier makes a pod one of the revision before. Only a Deployment's has another owner.
func earlier(kind, pod string) string {
	if kind == deployment || kind == job {
		return strings.Replace(pod, "uid: new", "uid: old", 1)
	}
	return strings.NewReplacer("r2", "r1", `"2"`, `"1"`).Replace(pod)
}

func crashed(restarts int) string {
	return fmt.Sprintf(`restartCount: %d, state: {waiting: {reason: CrashLoopBackOff, message: CANARY}},
	  lastState: {terminated: {reason: Error, exitCode: 7, message: CANARY, startedAt: %s}}`, restarts, at("12:01:00"))
}

func waiting(reason string) string {
	return "state: {waiting: {message: CANARY, reason: " + reason + "}}"
}

func running(since string, restarts int) string {
	last := map[bool]string{true: "{terminated: {reason: OOMKilled, exitCode: 137}}", false: "{}"}[restarts > 0]
	return fmt.Sprintf("ready: true, restartCount: %d, state: {running: {startedAt: %s}}, lastState: %s", restarts, at(since), last)
}

// underWay and rolledOut are what each kind says of itself.
var (
	underWay = map[string]string{
		deployment:  "spec: {replicas: 1}, status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1}",
		statefulSet: "spec: {replicas: 1}, status: {observedGeneration: 2, replicas: 1, updateRevision: r2}",
		daemonSet:   "status: {observedGeneration: 2, desiredNumberScheduled: 1}",
		job:         "status: {startTime: " + at("12:00:01") + "}",
		rollout:     `status: {observedGeneration: "2", phase: Progressing, currentPodHash: r2}`,
	}
	rolledOut = map[string]string{
		deployment:  `status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}`,
		statefulSet: "status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: r2, updateRevision: r2}",
		daemonSet: `status: {observedGeneration: 2, desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1,
		  numberAvailable: 1, numberReady: 1}`,
		rollout: `status: {observedGeneration: "2", phase: Healthy, currentPodHash: r2}`,
	}
)

type expected struct {
	phase  Phase
	grace  Grace
	detail string
}

func (want expected) check(t *testing.T, s Snapshot) {
	t.Helper()
	s.SyncStart = syncStart
	got := s.Assess(now)[0]
	if got.Phase != want.phase || got.Grace != want.grace || !strings.Contains(got.Detail, want.detail) || strings.Contains(got.String(), "CANARY") {
		t.Errorf("got phase %d, grace %d and %q, want %+v", got.Phase, got.Grace, got, want)
	}
}

func snapshot(o Object) Snapshot { return Snapshot{Objects: []Object{o}} }

func TestNewPods(t *testing.T) {
	const crashLoop = "container main of pod web-0 has restarted 3 times: Error, exit code 7"
	beforeTheSync := strings.Replace(pod(crashed(3)), "12:00:01", "11:00:00", 1)
	for kind, manifest := range underWay {
		for name, c := range map[string]struct {
			pod string
			expected
		}{
			"two restarts":       {pod(crashed(2)), expected{RollingOut, NoGrace, ""}},
			"three restarts":     {pod(crashed(3)), expected{Failed, NoGrace, crashLoop}},
			"an init container":  {strings.Replace(pod(crashed(3)), "containerStatuses", "initContainerStatuses", 1), expected{Failed, NoGrace, crashLoop}},
			"between crashes":    {pod(running("12:04:59", 3)), expected{Failed, NoGrace, "OOMKilled, exit code 137"}},
			"recovered":          {pod(running("12:04:00", 5)), expected{RollingOut, NoGrace, ""}},
			"no image":           {pod(waiting("ImagePullBackOff")), expected{Failed, ShortGrace, "container main of pod web-0 cannot start: ImagePullBackOff"}},
			"no key":             {pod(waiting("CreateContainerConfigError")), expected{Failed, ShortGrace, "CreateContainerConfigError"}},
			"still starting":     {pod(waiting("ContainerCreating")), expected{RollingOut, NoGrace, ""}},
			"being deleted":      {strings.Replace(pod(crashed(3)), "name: web-0", "deletionTimestamp: "+at("12:04:00"), 1), expected{RollingOut, NoGrace, ""}},
			"not replaced":       {beforeTheSync, expected{Failed, UntilTimeout, crashLoop}},
			"not replaced, late": {strings.Replace(beforeTheSync, "12:01:00", "12:03:00", 1), expected{Failed, NoGrace, crashLoop}},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { c.check(t, snapshot(object(t, kind, manifest, c.pod))) })
		}
		t.Run(kind+"/first sync", func(t *testing.T) {
			s := snapshot(object(t, kind, manifest, pod(crashed(3))))
			s.FirstSync = true
			expected{Failed, UntilTimeout, crashLoop}.check(t, s)
		})
		t.Run(kind+"/first revision", func(t *testing.T) {
			o := object(t, kind, manifest, strings.Replace(pod(crashed(3)), `"2"`, `"1"`, 1))
			o.Live.SetAnnotations(map[string]string{deploymentRevision: "1", daemonSetGeneration: "1"})
			expected{Failed, UntilTimeout, crashLoop}.check(t, snapshot(o))
		})
		t.Run(kind+"/old pods crash", func(t *testing.T) {
			want := expected{RollingOut, NoGrace, ""}
			if kind == statefulSet {
				want = expected{Blocked, ShortGrace, "broken pod web-0 of the earlier revision"}
			}
			want.check(t, snapshot(object(t, kind, manifest, earlier(kind, pod(crashed(9))))))
		})
	}
}

func TestARolloutEndsWhenItsPodsStayUp(t *testing.T) {
	probed := func(container string) string {
		return strings.Replace(pod(container), "[{name: main}]", "[{name: main, readinessProbe: {}}]", 1)
	}
	for kind, manifest := range rolledOut {
		for name, c := range map[string]struct {
			pod  string
			want Phase
		}{
			"up for a while":             {pod(running("12:04:00", 0)), Ready},
			"restarted once":             {pod(running("12:04:00", 1)), Ready},
			"restarted often, long ago":  {pod(running("12:04:00", 40)), Ready},
			"just started":               {pod(running("12:04:59", 0)), RollingOut},
			"just started, with a probe": {probed(running("12:04:59", 0)), Ready},
			"just restarted":             {probed(running("12:04:59", 1)), RollingOut},
			"the node's clock is ahead":  {pod(running("13:00:00", 0)), Ready},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { expected{phase: c.want}.check(t, snapshot(object(t, kind, manifest, c.pod))) })
		}
	}
}

func TestOwnStatus(t *testing.T) {
	const certificate = "cert-manager.io/Certificate"
	canary := func(pause, start string) string {
		return fmt.Sprintf(`spec: {strategy: {canary: {steps: [{setWeight: 5}, {pause: %s}]}}},
		  status: {currentStepIndex: 1, pauseConditions: [{reason: CanaryPauseStep, startTime: %s}]}`, pause, at(start))
	}
	blueGreen := func(strategy string) string {
		return fmt.Sprintf("spec: {strategy: {blueGreen: %s}}, status: {pauseConditions: [{reason: BlueGreenPause, startTime: %s}]}", strategy, at("12:04:50"))
	}
	stale := expected{RollingOut, NoGrace, "has not seen the change"}
	for name, c := range map[string]struct {
		kind, manifest string
		expected
	}{
		"stale status":          {deployment, strings.Replace(rolledOut[deployment], "observedGeneration: 2", "observedGeneration: 1", 1), stale},
		"stale status, as text": {rollout, `status: {observedGeneration: "1", phase: Healthy}`, stale},
		"stale condition":       {certificate, `status: {conditions: [{type: Issuing, observedGeneration: 2}, {type: Ready, observedGeneration: 1}]}`, stale},
		"one old condition":     {certificate, `status: {conditions: [{type: A, observedGeneration: 1}, {type: B, observedGeneration: 2}]}`, expected{}},
		"no generation":         {certificate, `status: {conditions: [{type: Ready, status: "True"}]}`, expected{}},
		"not ready": {
			certificate, `status: {conditions: [{type: Ready, status: "False", reason: Expired, message: CANARY}]}`, expected{Unready, NoGrace, "Expired"},
		},
		"text for a reason": {certificate, `status: {conditions: [{type: Ready, status: "False", reason: "no CANARY"}]}`, expected{phase: Unready}},
		"deadline": {
			deployment, `status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, message: CANARY}]}`,
			expected{Unready, NoGrace, "ProgressDeadlineExceeded"},
		},
		"complete Job": {job, `status: {conditions: [{type: Complete, status: "True"}]}`, expected{phase: Ready}},
		"failed Job": {
			job, `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded, message: CANARY}]}`,
			expected{Failed, NoGrace, "DeadlineExceeded"},
		},
		"updated on deletion":  {daemonSet, "spec: {updateStrategy: {type: OnDelete}}, " + underWay[daemonSet], expected{phase: Ready}},
		"paused":               {deployment, "spec: {paused: true}", expected{phase: Paused}},
		"pause with an end":    {rollout, canary("{duration: 1h}", "12:00:00"), expected{TimedPause, NoGrace, "1h"}},
		"pause in seconds":     {rollout, canary("{duration: 20}", "12:04:50"), expected{TimedPause, NoGrace, "20s"}},
		"pause that is over":   {rollout, canary("{duration: 20s}", "12:00:00"), expected{phase: RollingOut}},
		"pause without an end": {rollout, canary("{}", "12:00:00"), expected{phase: Paused}},
		"promoted in time":     {rollout, blueGreen("{autoPromotionSeconds: 30}"), expected{phase: TimedPause}},
		"promoted by hand":     {rollout, blueGreen("{autoPromotionSeconds: 30, autoPromotionEnabled: false}"), expected{phase: Paused}},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, snapshot(object(t, c.kind, c.manifest))) })
	}
}

func TestAStatefulSetIsBlockedOnlyIfItGoesInOrder(t *testing.T) {
	inParallel := strings.Replace(underWay[statefulSet], "spec: {", "spec: {podManagementPolicy: Parallel, ", 1)
	for name, c := range map[string]struct {
		manifest, container string
		expected
	}{
		"an old pod is ready":   {underWay[statefulSet], running("11:00:00", 0), expected{phase: RollingOut}},
		"an old pod may yet be": {underWay[statefulSet], waiting("ContainerCreating"), expected{Blocked, UntilTimeout, "web-0"}},
		"in parallel":           {inParallel, crashed(9), expected{phase: RollingOut}},
	} {
		t.Run(name, func(t *testing.T) {
			c.check(t, snapshot(object(t, statefulSet, c.manifest, earlier(statefulSet, pod(c.container)))))
		})
	}
}

func TestHooks(t *testing.T) {
	const failed = `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`
	hook := func(phase, message string, o Object) Object {
		o.HookType, o.HookPhase, o.Message = "PreSync", phase, message
		return o
	}
	ofAnEarlierSync := object(t, job, failed)
	ofAnEarlierSync.Live.SetCreationTimestamp(metav1.NewTime(syncStart.Add(-time.Hour)))
	for name, c := range map[string]struct {
		Object
		expected
	}{
		"running": {hook("Running", "", object(t, job, underWay[job])), expected{phase: RollingOut}},
		"failed before Argo CD has seen it": {
			hook("Running", "", object(t, job, failed, pod("state: {terminated: {reason: Error, exitCode: 3, message: CANARY}}"))),
			expected{Failed, NoGrace, "BackoffLimitExceeded; container main of pod web-0 has ended: Error, exit code 3"},
		},
		"the failure of an earlier sync": {hook("Running", "", ofAnEarlierSync), expected{phase: RollingOut}},
		"failed, unread": {
			hook("Failed", "Job has reached the specified backoff limit", Object{}), expected{Failed, NoGrace, "BackoffLimitExceeded"},
		},
		"failed with another message": {hook("Failed", "CANARY", Object{}), expected{phase: Failed}},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, snapshot(c.Object)) })
	}
}

// Whatever else it has, a workload with a new pod in a crash loop has failed, and only its new ready pods count.
func TestNoOtherPodHidesACrash(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	healthy := pod(running("12:01:00", 0))
	for kind, manifest := range underWay {
		others := []string{healthy, pod(crashed(1)), pod(waiting("ErrImagePull")), earlier(kind, healthy), earlier(kind, pod(crashed(9)))}
		for range 30 {
			pods := []string{pod(crashed(4))}
			ready := 0
			for range random.IntN(6) {
				other := others[random.IntN(len(others))]
				pods = append(pods, other)
				if other == healthy {
					ready++
				}
			}
			random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
			s := snapshot(object(t, kind, manifest, pods...))
			expected{Failed, NoGrace, "restarted 4 times"}.check(t, s)
			if got := s.Assess(now)[0].ReadyPods; got != ready {
				t.Errorf("%s: %d pods count as ready, want %d", kind, got, ready)
			}
		}
	}
}
