// Package workload tells how far the objects that an Application deploys have rolled out, and which pod is to blame if they do not.
// Read takes a Snapshot with whatever permissions there are, and Assess is a pure function of it.
//
// A finding holds names, reasons, counts and exit codes. It never holds a log, or a message that a controller
// or the kubelet wrote, since those can quote secret values.
package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Snapshot is what could be read of an Application's objects.
type Snapshot struct {
	Objects []Object
	// Unseen says what could not be read, and why.
	Unseen []string
	// SyncStart is when the running or the last sync began, and FirstSync is set if none succeeded before it.
	SyncStart time.Time
	FirstSync bool
}

// Object is an object that Argo CD has applied, or a hook of the last sync.
type Object struct {
	argocd.Resource
	// Live is nil if it was not read.
	Live *unstructured.Unstructured
	// Pods are those that its selector matches, of any revision. They are nil if they were not read.
	Pods []corev1.Pod
	// NewReplicaSet belongs to the present revision of a Deployment.
	NewReplicaSet types.UID
}

// withoutHealth are common kinds whose status says nothing of a rollout.
var withoutHealth = []string{
	"ConfigMap", "Secret", "ServiceAccount", "Namespace", "NetworkPolicy", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "IngressClass", "PriorityClass", "StorageClass",
	"CustomResourceDefinition", "Application", "ApplicationSet", "AppProject",
}

// Read leaves out an object that is OutOfSync, since its pods are still those of the earlier values.
func Read(ctx context.Context, client *kube.Client, app *argocd.Application) Snapshot {
	s := Snapshot{FirstSync: app.InFirstSync()}
	for _, r := range app.Status.Resources {
		if !r.Hook && r.Status != argocd.StatusOutOfSync && !slices.Contains(withoutHealth, r.Kind) {
			s.Objects = append(s.Objects, Object{Resource: r})
		}
	}
	if last := app.Status.OperationState; last != nil {
		s.SyncStart = last.StartedAt.Time
	}
	for _, hook := range app.UnfinishedHooks() {
		s.Objects = append(s.Objects, Object{Resource: hook})
	}
	if !app.Spec.Destination.IsOwnCluster() {
		s.Unseen = []string{"they are in another cluster"}
		return s
	}
	for i := range s.Objects {
		if err := s.Objects[i].read(ctx, client); err != nil && !slices.Contains(s.Unseen, err.Error()) {
			s.Unseen = append(s.Unseen, err.Error())
		}
	}
	return s
}

func (o *Object) read(ctx context.Context, client *kube.Client) error {
	// Argo CD's health of these depends on a load balancer, of which kstatus knows nothing.
	if o.Kind == "Service" && o.Group == "" || o.Kind == "Ingress" {
		return nil
	}
	target := kube.GuessTarget(o.Group, o.Version, o.Kind, o.Namespace, o.Name)
	live := &unstructured.Unstructured{}
	if err := client.Read(ctx, target, live); err != nil {
		return explain(err, "get", target)
	}
	o.Live = live
	if !o.HasPods() {
		return nil
	}
	// Owners tell the pods apart later, so matchExpressions need not narrow the list.
	matchLabels, _, _ := unstructured.NestedStringMap(live.Object, "spec", "selector", "matchLabels")
	selector := labels.Set(matchLabels).String()
	if o.kind() == deployment {
		if err := o.findNewReplicaSet(ctx, client, selector); err != nil {
			return err
		}
	}
	target = kube.GuessTarget("", "v1", "Pod", o.Namespace, "")
	target.Labels = selector
	pods := []corev1.Pod{}
	if _, err := kube.List(ctx, client, target, func(pod corev1.Pod) { pods = append(pods, pod) }); err != nil {
		return explain(err, "list", target)
	}
	o.Pods = pods
	return nil
}

func (o *Object) findNewReplicaSet(ctx context.Context, client *kube.Client, selector string) error {
	target := kube.GuessTarget("apps", "v1", "ReplicaSet", o.Namespace, "")
	target.Labels = selector
	target.MetadataOnly = true
	_, err := kube.List(ctx, client, target, func(set metav1.PartialObjectMetadata) {
		if metav1.IsControlledBy(&set, o.Live) && set.Annotations[deploymentRevision] == o.Live.GetAnnotations()[deploymentRevision] {
			o.NewReplicaSet = set.UID
		}
	})
	return explain(err, "list", target)
}

// explain words a failure without the API server's message. An object that is gone, as a finished Job may be, is no failure.
func explain(err error, verb string, target kube.Target) error {
	switch {
	case err == nil, errors.Is(err, kube.ErrNotFound):
		return nil
	case errors.Is(err, kube.ErrForbidden):
		return fmt.Errorf("this account may not %s %s", verb, target.Resource.GroupResource())
	default:
		return fmt.Errorf("a request for %s failed", target.Resource.GroupResource())
	}
}
