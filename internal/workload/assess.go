package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// Phase is how an object stands.
type Phase int

// The phases.
const (
	// Unknown leaves the object to Argo CD's health.
	Unknown Phase = iota
	Ready
	// Unready may explain Argo CD's health, and does not overrule it.
	Unready
	RollingOut
	// TimedPause ends by itself, and Paused does not.
	TimedPause
	Paused
	// Blocked waits for somebody to delete a pod.
	Blocked
	Failed
)

// Grace is how long a fault may still pass by itself.
type Grace int

// The periods of grace, from the shortest.
const (
	NoGrace Grace = iota
	ShortGrace
	UntilTimeout
)

// Finding is how one object stands, and why.
type Finding struct {
	argocd.Resource
	Phase  Phase
	Grace  Grace
	Detail string
	// ReadyPods counts those of the present revision.
	ReadyPods int
}

func (f Finding) String() string {
	name := f.Resource.String()
	if f.HookType != "" {
		name = "hook " + name
	}
	if f.Detail == "" {
		return name
	}
	return name + " (" + f.Detail + ")"
}

// The kinds that have pods.
const (
	deployment  = "apps/Deployment"
	statefulSet = "apps/StatefulSet"
	daemonSet   = "apps/DaemonSet"
	job         = "batch/Job"
	rollout     = "argoproj.io/Rollout"
)

func (o Object) kind() string { return o.Group + "/" + o.Kind }

// HasPods reports whether the object is of a kind whose pods are read.
func (o Object) HasPods() bool {
	kind := o.kind()
	return kind == deployment || kind == statefulSet || kind == daemonSet || kind == job || kind == rollout
}

// Assess returns a finding for each object.
func (s Snapshot) Assess(now time.Time) []Finding {
	var findings []Finding
	for _, o := range s.Objects {
		finding := s.assess(o, now)
		finding.Resource = o.Resource
		switch {
		// Argo CD knows of a hook's failure also where the hook cannot be read, or is already deleted.
		case o.HookFailed() && (finding.Phase != Failed || finding.Grace != NoGrace):
			finding = Finding{Resource: o.Resource, Phase: Failed, Detail: jobReasonIn(o.Message)}
		case o.HookType != "" && finding.Phase <= Unready:
			finding.Phase = RollingOut
		case finding.Phase <= Ready && o.Health != nil && o.Health.Status != argocd.StatusHealthy:
			finding = Finding{Resource: o.Resource, Phase: Unready, Detail: reasonOnly(o.Health.Status)}
		}
		findings = append(findings, finding)
	}
	return findings
}

func (s Snapshot) assess(o Object, now time.Time) Finding {
	switch {
	case o.Live == nil:
		return Finding{}
	// Argo CD has yet to replace the hook of an earlier sync.
	case o.HookType != "" && o.Live.GetCreationTimestamp().Time.Before(s.SyncStart):
		return Finding{}
	case o.Live.GetAnnotations()["argocd.argoproj.io/ignore-healthcheck"] == "true":
		return Finding{Phase: Ready}
	case o.statusIsStale():
		return Finding{Phase: RollingOut, Detail: "its controller has not seen the change"}
	}
	finding := o.ownStatus(now)
	if o.Pods == nil || o.kind() == job && finding.Phase == Ready {
		return finding
	}
	return s.withPods(o, finding, now)
}

// statusIsStale also knows the controllers that note the generation in their conditions alone, as cert-manager does, or as text.
func (o Object) statusIsStale() bool {
	observed := number(o.Live.Object, "status.observedGeneration")
	for _, condition := range items(o.Live.Object, "status.conditions") {
		generation := number(condition, "observedGeneration")
		if condition["type"] == "Ready" && generation > 0 {
			return generation < o.Live.GetGeneration()
		}
		observed = max(observed, generation)
	}
	return observed > 0 && observed < o.Live.GetGeneration()
}

// ownStatus is what the object says of itself.
func (o Object) ownStatus(now time.Time) Finding {
	if o.text("spec.paused") == "true" || o.text("spec.suspend") == "true" {
		return Finding{Phase: Paused, Detail: "paused"}
	}
	if o.kind() == rollout {
		return o.rolloutStatus(now)
	}
	result, err := status.Compute(o.Live)
	if err != nil {
		return Finding{}
	}
	var reason string
	for _, condition := range result.Conditions {
		reason = reasonOnly(condition.Reason)
	}
	switch {
	case !o.HasPods() && result.Status == status.CurrentStatus:
		return Finding{}
	case o.kind() == job && result.Status == status.FailedStatus:
		return Finding{Phase: Failed, Detail: o.trueCondition("Failed")}
	// A Deployment keeps a missed deadline for a moment into its next rollout.
	case !o.HasPods(), result.Status == status.FailedStatus:
		return Finding{Phase: Unready, Detail: reason}
	// For kstatus a Job is current once it has started, and a DaemonSet is not until somebody has deleted its pods.
	case o.kind() == job && o.trueCondition("Complete") == "":
		return Finding{Phase: RollingOut, Detail: "running"}
	case result.Status == status.CurrentStatus, o.updatesOnDelete():
		return Finding{Phase: Ready}
	// All replicas are updated and available, and only a condition is missing. Neither Argo CD nor kubectl asks for more.
	case reason == "ReplicaSetNotAvailable", reason == "DeploymentNotAvailable":
		return Finding{Phase: Ready}
	default:
		return Finding{Phase: RollingOut, Detail: reason}
	}
}

// rolloutStatus reads a Rollout of Argo Rollouts.
func (o Object) rolloutStatus(now time.Time) Finding {
	pauses := items(o.Live.Object, "status.pauseConditions")
	if len(pauses) == 0 && o.text("status.phase") == argocd.StatusHealthy {
		return Finding{Phase: Ready}
	}
	if len(pauses) == 0 {
		return Finding{Phase: RollingOut}
	}
	var length string
	steps := items(o.Live.Object, "spec.strategy.canary.steps")
	step := number(o.Live.Object, "status.currentStepIndex")
	switch reason := pauses[0]["reason"]; {
	case reason == "CanaryPauseStep" && step >= 0 && step < int64(len(steps)):
		length = text(steps[step], "pause.duration")
	case reason == "BlueGreenPause" && o.text("spec.strategy.blueGreen.autoPromotionEnabled") != "false":
		length = o.text("spec.strategy.blueGreen.autoPromotionSeconds")
	}
	if _, err := strconv.Atoi(length); err == nil {
		length += "s"
	}
	duration, err := time.ParseDuration(length)
	start, _ := time.Parse(time.RFC3339, text(pauses[0], "startTime"))
	switch {
	case err != nil || len(pauses) > 1:
		return Finding{Phase: Paused, Detail: "paused until somebody promotes it"}
	case now.After(start.Add(duration)):
		return Finding{Phase: RollingOut, Detail: "its pause is over"}
	default:
		return Finding{Phase: TimedPause, Detail: fmt.Sprintf("pausing for %s", duration)}
	}
}

func (o Object) updatesOnDelete() bool { return o.text("spec.updateStrategy.type") == "OnDelete" }

// trueCondition returns the reason of a condition that is true, or else its type. It is empty for any other.
func (o Object) trueCondition(kind string) string {
	for _, condition := range items(o.Live.Object, "status.conditions") {
		if condition["type"] == kind && condition["status"] == "True" {
			return cmp.Or(reasonOnly(text(condition, "reason")), kind)
		}
	}
	return ""
}

var reasonForm = regexp.MustCompile(`^[A-Z][A-Za-z]{1,63}$`)

// reasonOnly drops what is not one word in the form that the API's conventions give a reason.
func reasonOnly(reason string) string { return reasonForm.FindString(reason) }

// jobReasonIn recognises the messages of the Job controller, which Argo CD copies into the result of a sync.
func jobReasonIn(message string) string {
	return map[string]string{
		"Job has reached the specified backoff limit":   "BackoffLimitExceeded",
		"Job was active longer than specified deadline": "DeadlineExceeded",
	}[message]
}

func (o Object) text(path string) string { return text(o.Live.Object, path) }

// text prints the field at a dotted path, whatever its type. A missing one is empty.
func text(object map[string]any, path string) string {
	if value, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(path, ".")...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

func number(object map[string]any, path string) int64 {
	n, _ := strconv.ParseInt(text(object, path), 10, 64)
	return n
}

func items(object map[string]any, path string) (maps []map[string]any) {
	list, _, _ := unstructured.NestedSlice(object, strings.Split(path, ".")...)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		maps = append(maps, fields)
	}
	return maps
}
