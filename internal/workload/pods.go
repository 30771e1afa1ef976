package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	maxRestarts = 3
	// settleTime is how long a container must run if no probe vouches for it. Kubernetes calls it ready at once, also if it is about to crash.
	settleTime = 5 * time.Second
	// crashMemory is how long a container must run before the kubelet forgets its crashes.
	crashMemory = 10 * time.Minute
	// volumeDelay is how long the kubelet may take to bring a changed ConfigMap or Secret to a pod.
	volumeDelay = 2 * time.Minute

	deploymentRevision  = "deployment.kubernetes.io/revision"
	daemonSetGeneration = "deprecated.daemonset.template.generation"
)

// cannotStart are the kubelet's reasons for an image that it cannot get, and for a missing Secret, ConfigMap or key.
var cannotStart = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

// withPods refines what an object says of itself by what its pods show.
func (s Snapshot) withPods(o Object, own Finding, now time.Time) Finding {
	// worst is the finding of the new pod that is most to blame, and blocker that of an old pod which holds the rollout up.
	var worst, blocker Finding
	for _, pod := range o.Pods {
		// A pod that was evicted is replaced, unless it is a Job's.
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed && o.kind() != job {
			continue
		}
		found := s.assessPod(pod, now)
		switch {
		case o.isNew(pod) && found.Phase == Ready:
			own.ReadyPods++
		case o.isNew(pod) && (found.Phase > worst.Phase || found.Phase == worst.Phase && found.Grace < worst.Grace):
			worst = found
		case !o.isNew(pod) && o.waitsFor(pod):
			blocker = Finding{Phase: Blocked, Grace: UntilTimeout, Detail: fmt.Sprintf("it keeps the broken pod %s of the earlier revision", pod.Name)}
			if found.Phase == Failed {
				blocker.Grace = ShortGrace
			}
		}
	}
	switch {
	case worst.Phase == Failed && own.Phase != Failed:
		// In a first deployment things start in any order.
		if s.isFirst(o) {
			worst.Grace = UntilTimeout
		}
		worst.ReadyPods = own.ReadyPods
		return worst
	case blocker.Phase == Blocked:
		return blocker
	case own.Phase == RollingOut && o.kind() != job, own.Phase == Ready && worst.Phase == RollingOut:
		wanted := cmp.Or(o.text("spec.replicas"), o.text("status.desiredNumberScheduled"), "1")
		own.Phase = RollingOut
		own.Detail = fmt.Sprintf("%d of %s new pods are ready", own.ReadyPods, wanted)
	}
	if worst.Detail != "" {
		own.Detail += "; " + worst.Detail
	}
	return own
}

// isNew reports whether a pod is of the object's present revision.
func (o Object) isNew(pod corev1.Pod) bool {
	owner := cmp.Or(metav1.GetControllerOfNoCopy(&pod), &metav1.OwnerReference{UID: "none"}).UID
	switch o.kind() {
	case deployment:
		return owner == o.NewReplicaSet
	case rollout:
		hash := o.text("status.currentPodHash")
		return hash != "" && pod.Labels["rollouts-pod-template-hash"] == hash
	case statefulSet:
		return owner == o.Live.GetUID() && pod.Labels["controller-revision-hash"] == o.text("status.updateRevision")
	case daemonSet:
		return owner == o.Live.GetUID() && pod.Labels["pod-template-generation"] == o.Live.GetAnnotations()[daemonSetGeneration]
	default:
		return owner == o.Live.GetUID()
	}
}

// isFirst reports whether the object has had no other revision. A Job never has, so the Application's history speaks for it.
func (s Snapshot) isFirst(o Object) bool {
	annotations := o.Live.GetAnnotations()
	return s.FirstSync || o.kind() == statefulSet && o.Live.GetGeneration() == 1 ||
		cmp.Or(annotations[deploymentRevision], annotations[daemonSetGeneration], annotations["rollout.argoproj.io/revision"]) == "1"
}

// waitsFor reports whether a StatefulSet replaces no pod until this one is ready, which a fix of its template cannot bring about.
func (o Object) waitsFor(pod corev1.Pod) bool {
	inOrder := o.kind() == statefulSet && o.text("spec.podManagementPolicy") != "Parallel" && !o.updatesOnDelete()
	return inOrder && metav1.IsControlledBy(&pod, o.Live) && podCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue
}

// assessPod gives Ready, RollingOut or Failed.
func (s Snapshot) assessPod(pod corev1.Pod, now time.Time) Finding {
	found := Finding{Phase: Ready}
	ready := podCondition(pod, corev1.PodReady)
	// A node's clock that is far off must not hold the wait up.
	hasLasted := func(since metav1.Time, d time.Duration) bool { return now.Sub(since.Time).Abs() >= d }
	if pod.Status.Phase == corev1.PodSucceeded {
		return found
	}
	if ready.Status != corev1.ConditionTrue {
		found.Phase = RollingOut
	}
	if podCondition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable {
		found.Detail = fmt.Sprintf("pod %s is Unschedulable", pod.Name)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		name := fmt.Sprintf("container %s of pod %s", c.Name, pod.Name)
		running := c.State.Running != nil
		// A busy kubelet reports a start late, and the crash after it too.
		settled := running && hasLasted(c.State.Running.StartedAt, settleTime) && hasLasted(ready.LastTransitionTime, settleTime)
		hasProbe := slices.ContainsFunc(pod.Spec.Containers, func(spec corev1.Container) bool { return spec.Name == c.Name && spec.ReadinessProbe != nil })
		exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		switch {
		case c.Ready && (!running || settled || hasProbe && c.RestartCount == 0):
		case c.State.Waiting != nil && slices.Contains(cannotStart, c.State.Waiting.Reason):
			return Finding{Phase: Failed, Grace: ShortGrace, Detail: fmt.Sprintf("%s cannot start: %s", name, c.State.Waiting.Reason)}
		case exit == nil, running && hasLasted(c.State.Running.StartedAt, crashMemory):
			found.Phase = RollingOut
		case c.RestartCount < maxRestarts:
			// Another container's clean exit must not hide the failure of this one.
			if exit.ExitCode != 0 || found.Detail == "" {
				found = Finding{Phase: RollingOut, Detail: fmt.Sprintf("%s has ended: %s", name, describe(exit))}
			}
		default:
			found = Finding{Phase: Failed, Detail: fmt.Sprintf("%s has restarted %d times: %s", name, c.RestartCount, describe(exit))}
			// The change may fix a pod that it does not replace, through a volume or at its next restart.
			if pod.CreationTimestamp.Time.Before(s.SyncStart) && exit.StartedAt.Time.Before(s.SyncStart.Add(volumeDelay)) {
				found.Grace = UntilTimeout
			}
			return found
		}
	}
	return found
}

func describe(exit *corev1.ContainerStateTerminated) string {
	return fmt.Sprintf("%s, exit code %d", cmp.Or(reasonOnly(exit.Reason), "Error"), exit.ExitCode)
}

func podCondition(pod corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}
