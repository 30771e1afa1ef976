package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Rollout is the part of an ApplicationSet that tells of its RollingSync
// (applicationset/progressivesync/progressive_sync.go, 3.5). The zero value has no steps.
type Rollout struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Strategy struct {
			RollingSync struct {
				Steps []struct{ MaxUpdate *intstr.IntOrString }
			}
		}
	}
	Status struct {
		// ApplicationStatus is only filled while RollingSync is chosen, and the controller has progressive syncs on.
		ApplicationStatus []rolloutEntry
		// Resources are the Applications as the ApplicationSet controller last saw them.
		Resources []Resource
	}
}

type rolloutEntry struct{ Application, Step, Status string }

func (e rolloutEntry) step() int {
	step, _ := strconv.Atoi(e.Step)
	return max(step, 0)
}

// An entry goes from waiting to pending when its step's turn comes, and through Progressing to StatusHealthy with its sync.
const (
	rolloutWaiting = "Waiting"
	rolloutPending = "Pending"
)

// RolloutTarget addresses the ApplicationSet whose RollingSync may govern the Application, which turns its automated sync off.
func (a *Application) RolloutTarget() (kube.Target, bool) {
	i := slices.IndexFunc(a.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "ApplicationSet" })
	if i < 0 || a.Automated() {
		return kube.Target{}, false
	}
	return kube.Target{Resource: ApplicationSets, Namespace: a.Namespace, Name: a.OwnerReferences[i].Name}, true
}

// ReadRollout gives the zero value for an ApplicationSet that is gone, and also beside an error.
func ReadRollout(ctx context.Context, client *kube.Client, t kube.Target) (*Rollout, error) {
	rollout := &Rollout{}
	err := client.Read(ctx, t, rollout)
	if err == nil || errors.Is(err, kube.ErrNotFound) {
		return rollout, nil
	}
	return &Rollout{}, fmt.Errorf("reading the ApplicationSet %s: %w", t.Name, withRule(err, t.Namespace, ApplicationSets.Resource, "get"))
}

func (r *Rollout) entry(app *Application) (index int, entry rolloutEntry) {
	index = slices.IndexFunc(r.Status.ApplicationStatus, func(e rolloutEntry) bool { return e.Application == app.Name })
	if index < 0 {
		return index, rolloutEntry{}
	}
	return index, r.Status.ApplicationStatus[index]
}

// Step is the Application's step, from 1, or 0 if it is in none.
func (r *Rollout) Step(app *Application) int {
	_, entry := r.entry(app)
	return entry.step()
}

// Syncs reports whether the rollout starts the Application's syncs. A step with a maxUpdate of zero is promoted by hand.
func (r *Rollout) Syncs(app *Application) bool {
	steps := r.Spec.Strategy.RollingSync.Steps
	step := r.Step(app)
	if step == 0 || step > len(steps) {
		return false
	}
	limit, err := intstr.GetScaledValueFromIntOrPercent(steps[step-1].MaxUpdate, 100, true)
	return err != nil || limit > 0
}

// HasSeen reports whether the ApplicationSet controller, which has a cache of its own, knows the Application's sync status.
func (r *Rollout) HasSeen(app *Application) bool {
	return !slices.ContainsFunc(r.Status.Resources, func(seen Resource) bool { return seen.Name == app.Name && seen.Status != app.Status.Sync.Status })
}

// AboutToSync reports whether the Application's turn has come.
func (r *Rollout) AboutToSync(app *Application) bool {
	_, own := r.entry(app)
	return own.Status == rolloutPending && !slices.ContainsFunc(r.Status.ApplicationStatus, func(e rolloutEntry) bool {
		return e.step() > 0 && e.step() < own.step() && e.Status != StatusHealthy
	})
}

// Restart makes the rollout sync these Applications, each in its turn. It must have seen them OutOfSync, or it takes them for finished.
func (r *Rollout) Restart(ctx context.Context, client *kube.Client, apps []*Application) error {
	var patch []kube.PatchOperation
	for _, app := range apps {
		if index, entry := r.entry(app); entry.Status != rolloutWaiting && entry.Status != rolloutPending {
			patch = append(patch, kube.PatchOperation{Op: "replace", Path: fmt.Sprintf("/status/applicationStatus/%d/status", index), Value: rolloutWaiting})
		}
	}
	if len(patch) == 0 {
		return nil
	}
	target := kube.Target{Resource: ApplicationSets, Namespace: r.Namespace, Name: r.Name, Subresource: "status"}
	err := client.PatchVersion(ctx, target, r.ResourceVersion, patch, &Rollout{})
	if err == nil {
		target.Subresource = ""
		wake := map[string]kube.Metadata{"metadata": {Annotations: map[string]string{SetRefreshAnnotation: "true"}}}
		err = client.Patch(ctx, target, types.MergePatchType, wake, nil)
	}
	return withRule(err, r.Namespace, "applicationsets, applicationsets/status", "get, patch")
}
