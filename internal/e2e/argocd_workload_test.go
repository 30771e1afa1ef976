//go:build argocd

package e2e

import (
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubewatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// hasNow does not wait.
func (s *argoScenario) hasNow(tag string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		if got := s.live(name).Data["tag"]; got != tag {
			s.t.Errorf("%s has %q, want %q", name, got, tag)
		}
	}
}

// deployment returns nil if there is none.
func (s *argoScenario) deployment(name string) *appsv1.Deployment {
	d, err := s.Client.AppsV1().Deployments("default").Get(s.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	testenv.Check(s.t, err)
	return d
}

// finishDeployment writes the status of a Deployment that has become available, or has given up.
func (s *argoScenario) finishDeployment(name string, available bool) {
	s.t.Helper()
	d := s.deployment(name)
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	if !available {
		gaveUp := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"}
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Conditions: []appsv1.DeploymentCondition{gaveUp}}
	}
	testenv.Must(s.Client.AppsV1().Deployments("default").UpdateStatus(s.t.Context(), d, metav1.UpdateOptions{}))(s.t)
}

// workloadLog holds each tag that each workload has had, from a watch.
type workloadLog struct {
	mu   sync.Mutex
	tags map[string][]string
	// order lists "NAME TAG" for all of them.
	order []string
}

func watchWorkloads(t *testing.T, cluster *testenv.Cluster) *workloadLog {
	log := &workloadLog{tags: map[string][]string{}}
	configMaps := cluster.Client.CoreV1().ConfigMaps("default")
	version := testenv.Must(configMaps.List(t.Context(), metav1.ListOptions{}))(t).ResourceVersion
	changes := testenv.Must(watchtools.NewRetryWatcherWithContext(t.Context(), version, &cache.ListWatch{WatchFuncWithContext: configMaps.Watch}))(t)
	go func() {
		for change := range changes.ResultChan() {
			if workload, ok := change.Object.(*corev1.ConfigMap); ok && change.Type != kubewatch.Deleted {
				log.add(workload.Name, workload.Data["tag"])
			}
		}
	}()
	return log
}

func (l *workloadLog) add(name, tag string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if tags := l.tags[name]; len(tags) == 0 || tags[len(tags)-1] != tag {
		l.tags[name] = append(tags, tag)
		l.order = append(l.order, name+" "+tag)
	}
}

func (l *workloadLog) of(name string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tags[name])
}

// gotAt returns the place in the order at which a workload got its present tag, or -1 if that is another.
func (l *workloadLog) gotAt(name, tag string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, entry := range slices.Backward(l.order) {
		if entry == name+" "+tag {
			return i
		} else if strings.HasPrefix(entry, name+" ") {
			break
		}
	}
	return -1
}

// hasHad waits for the last of the tags, and checks that each workload has had exactly those, even for a moment.
func (s *argoScenario) hasHad(tags string, names ...string) {
	s.t.Helper()
	want := strings.Fields(tags)
	s.has(want[len(want)-1], names...)
	for _, name := range names {
		testenv.Eventually(s.t, "the watch has caught up", func() bool { return slices.Contains(s.workloads.of(name), want[len(want)-1]) })
		if got := s.workloads.of(name); !slices.Equal(got, want) {
			s.t.Errorf("%s has had %q, want %q", name, got, want)
		}
	}
}

// cameInOrder checks that the first workload got the tag before the second.
func (s *argoScenario) cameInOrder(tag, first, second string) {
	s.t.Helper()
	s.workloads.mu.Lock()
	defer s.workloads.mu.Unlock()
	order := s.workloads.order
	if a, b := slices.Index(order, first+" "+tag), slices.Index(order, second+" "+tag); b >= 0 && (a < 0 || a > b) {
		s.t.Errorf("%s got %s before %s", second, tag, first)
	}
}
