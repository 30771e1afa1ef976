package verdict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// withoutHealth are common kinds for which Argo CD assesses no health.
var withoutHealth = []string{
	"ConfigMap", "Secret", "ServiceAccount", "Namespace", "NetworkPolicy", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "IngressClass", "PriorityClass", "StorageClass",
}

// unhealthy names the objects that are not healthy. By default Argo CD keeps their health out of the Application.
// It then asks the objects themselves, and where they do not say, lists those that have a health.
func unhealthy(ctx context.Context, client *kube.Client, a *argocd.Application) []string {
	persisted := slices.ContainsFunc(a.Status.Resources, func(r argocd.Resource) bool { return r.Health != nil })
	local := a.Spec.Destination.Server == argocd.OwnCluster || a.Spec.Destination.Name == "in-cluster"
	var found, possible []string
	for _, r := range a.Status.Resources {
		switch {
		case r.Hook:
		case persisted && r.Health != nil && r.Health.Status != argocd.StatusHealthy:
			found = append(found, fmt.Sprintf("%s (%s)", r, cmp.Or(r.Health.Message, r.Health.Status)))
		case !persisted && !slices.Contains(withoutHealth, r.Kind):
			possible = append(possible, r.String())
			if !local {
				continue
			}
			if problem := statusProblem(ctx, client, r); problem != "" {
				found = append(found, fmt.Sprintf("%s (%s)", r, problem))
			}
		}
	}
	if len(found) == 0 && len(possible) > 0 {
		possible[0] = "look at " + possible[0]
		return possible
	}
	return found
}

// statusProblem reads the conventional fields of a live object's status, and is empty if they show nothing wrong.
func statusProblem(ctx context.Context, client *kube.Client, r argocd.Resource) string {
	var live struct {
		Metadata struct{ Generation int64 }
		Spec     struct {
			Replicas        *int
			Paused, Suspend bool
		}
		Status struct {
			ObservedGeneration int64
			ReadyReplicas      int
			Conditions         []struct{ Type, Status, Reason string }
		}
	}
	if client.Read(ctx, kube.GuessTarget(r.Group, r.Version, r.Kind, r.Namespace, r.Name), &live) != nil {
		return ""
	}
	for _, c := range live.Status.Conditions {
		goodIsFalse := c.Status == "False" && slices.Contains([]string{"Ready", "Available", "Progressing"}, c.Type)
		badIsTrue := c.Status == "True" && slices.Contains([]string{"Failed", "Degraded", "ReplicaFailure", "Stalled"}, c.Type)
		if goodIsFalse || badIsTrue {
			return cmp.Or(c.Reason, c.Type+" is "+c.Status)
		}
	}
	switch {
	case live.Spec.Paused || live.Spec.Suspend:
		return "paused"
	case r.Group == "apps" && live.Status.ObservedGeneration < live.Metadata.Generation:
		return "its controller has not seen the change"
	case r.Group == "apps" && live.Spec.Replicas != nil && live.Status.ReadyReplicas < *live.Spec.Replicas:
		return fmt.Sprintf("%d of %d replicas are ready", live.Status.ReadyReplicas, *live.Spec.Replicas)
	default:
		return ""
	}
}
