//go:build pods

package pods

import (
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// These scenarios write the statuses of Argo Rollouts and cert-manager, whose images the cluster lacks. Argo CD's health checks for them are real.

var foreignKinds = map[string]schema.GroupVersionResource{
	"Rollout":     {Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
	"Certificate": {Group: "cert-manager.io", Version: "v1", Resource: "certificates"},
}

func (p *platform) installForeignKinds(t *testing.T) {
	for kind, r := range foreignKinds {
		err := p.Create(t.Context(), "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions:
    - {name: %s, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, r.GroupResource(), r.Group, kind, r.Resource, r.Version))
		if !apierrors.IsAlreadyExists(err) {
			testenv.Check(t, err)
		}
	}
}

// awaitGeneration waits until Argo CD has applied that generation of the scenario's object of a kind.
func (s *scenario) awaitGeneration(kind string, generation int64) {
	s.eventually(fmt.Sprint("the ", kind, " is of generation ", generation), func() bool {
		live, err := s.Dynamic.Resource(foreignKinds[kind]).Namespace(s.name).Get(s.t.Context(), strings.ToLower(kind), metav1.GetOptions{})
		return err == nil && live.GetGeneration() == generation
	})
}

// setStatus takes JSON.
func (s *scenario) setStatus(kind, status string) {
	patch := fmt.Appendf(nil, `[{"op": "add", "path": "/status", "value": %s}]`, status)
	objects := s.Dynamic.Resource(foreignKinds[kind]).Namespace(s.name)
	testenv.Must(objects.Patch(s.t.Context(), strings.ToLower(kind), types.JSONPatchType, patch, metav1.PatchOptions{}, "status"))(s.t)
}

func (s *scenario) beginForeign(kind, healthy string) {
	s.apply(`round = "first"`)
	s.addApplications(strings.ToLower(kind))
	s.awaitGeneration(kind, 1)
	s.setStatus(kind, healthy)
	s.awaitHealth("Healthy", strings.ToLower(kind))
}

func (s *scenario) staleStatus() {
	const ready = `{"conditions": [{"type": "Ready", "status": "True", "message": "CANARY", "observedGeneration": %d}]}`
	s.beginForeign("Certificate", fmt.Sprintf(ready, 1))
	s.argocd = "timeout = 60"
	output := s.applyFails(`round = "second"`, untilHealthy)
	s.says(output, "Certificate "+s.name+"/certificate (its controller has not seen the change)")
	s.bothSay(output, verdict.Progressing, "certificate")
	s.awaitHealth("Healthy", "certificate")

	s.setStatus("Certificate", fmt.Sprintf(ready, 2))
	s.bothSay(s.apply(`round = "second"`, untilHealthy), verdict.Deployed, "certificate")
}

func (s *scenario) canary() {
	const healthy = `{"observedGeneration": "%d", "phase": "Healthy"}`
	pause := func(generation int64) {
		s.awaitGeneration("Rollout", generation)
		s.setStatus("Rollout", fmt.Sprintf(`{"observedGeneration": "%d", "phase": "Paused", "message": "CANARY", "currentStepIndex": 0,
			"pauseConditions": [{"reason": "CanaryPauseStep", "startTime": %q}]}`, generation, time.Now().Format(time.RFC3339)))
	}
	s.beginForeign("Rollout", fmt.Sprintf(healthy, 1))
	output, err := s.applyMeanwhile(func() {
		pause(2)
		s.awaitHealth("Suspended", "rollout")
		time.Sleep(20 * time.Second)
		s.setStatus("Rollout", fmt.Sprintf(healthy, 2))
	}, `round = "timed", pause = { duration = "20s" }`, untilHealthy)
	testenv.Check(s.t, err)
	s.bothSay(output, verdict.Deployed, "rollout")

	output, _ = s.applyMeanwhile(func() { pause(3) }, `round = "by-hand"`, untilHealthy)
	s.says(output, "Error: ", "paused until somebody promotes it")
	s.bothSay(output, verdict.Blocked, "rollout")
}
