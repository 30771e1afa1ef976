// Package application writes what Terraform owns of Argo CD: Applications, and
// the annotations on cluster Secrets that carry values to an ApplicationSet.
package application

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	finalizerSuffix = "-finalizer.argocd.argoproj.io"
	// handoverAnnotation marks an Application that its owner has left for the next Create.
	handoverAnnotation = protocol.AnnotationPrefix + "handover"
)

// Managed is an Application that Terraform owns.
type Managed struct {
	Client          *kube.Client
	Namespace, Name string
}

// Content is what Terraform writes into an Application.
type Content struct {
	Labels, Annotations map[string]string
	Spec                values.Tree
	// Adopting is set for the first write after an import.
	Adopting bool
	// Previous has the fields of the spec that the last write set. Their values do not matter.
	Previous values.Tree
}

// Live is an Application as the cluster has it.
type Live struct {
	Metadata metav1.ObjectMeta
	Spec     values.Tree
	Status   argocd.Status
}

// Application is what a verdict on the write starts from.
func (l *Live) Application() *argocd.Application {
	return &argocd.Application{ObjectMeta: l.Metadata, Status: l.Status}
}

// Managed reports whether Terraform has written the Application.
func (l *Live) Managed() bool { return l.Metadata.Annotations[argocd.ManagedAnnotation] != "" }

func (m Managed) String() string { return fmt.Sprintf("Application %s/%s", m.Namespace, m.Name) }

func (m Managed) target() kube.Target {
	return kube.Target{Resource: argocd.Applications, Namespace: m.Namespace, Name: m.Name}
}

func (m Managed) describe(err error) error {
	if errors.Is(err, kube.ErrNoResource) {
		return fmt.Errorf("%s: %w. Install Argo CD first, and use depends_on if that happens in this configuration", m, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", m, err)
	}
	return nil
}

// Get returns nil if the Application, or its CRD, does not exist.
func (m Managed) Get(ctx context.Context) (*Live, error) {
	live := &Live{}
	err := m.Client.Read(ctx, m.target(), live)
	if errors.Is(err, kube.ErrNotFound) || errors.Is(err, kube.ErrNoResource) {
		return nil, nil
	}
	if err != nil {
		return nil, m.describe(err)
	}
	return live, nil
}

// Create fails with kube.ErrExists if the Application exists, unless it has been handed over.
func (m Managed) Create(ctx context.Context, c Content) (*Live, error) {
	live := &Live{}
	err := m.Client.CreateManifest(ctx, m.target(), c.request(), live, func() bool {
		return live.Managed() && len(live.Differences(c)) == 0
	})
	if !errors.Is(err, kube.ErrExists) {
		return live, m.describe(err)
	}
	if existing, _ := m.Get(ctx); existing == nil || existing.Metadata.Annotations[handoverAnnotation] == "" {
		return nil, m.describe(err)
	}
	if live, err = m.Apply(ctx, c); err != nil {
		return nil, err
	}
	return live, m.markHandover(ctx, nil)
}

// HandOver leaves the Application as it is for the next Create to take.
func (m Managed) HandOver(ctx context.Context) error { return m.markHandover(ctx, new("true")) }

func (m Managed) markHandover(ctx context.Context, value *string) error {
	patch := values.Tree{"metadata": values.Tree{"annotations": values.Tree{handoverAnnotation: value}}}
	if err := m.Client.Patch(ctx, m.target(), types.MergePatchType, patch, nil); !errors.Is(err, kube.ErrNotFound) {
		return m.describe(err)
	}
	return nil
}

// Apply writes c, and removes what would override it or what it no longer sets.
func (m Managed) Apply(ctx context.Context, c Content) (*Live, error) {
	live := &Live{}
	if err := m.Client.ApplyManifest(ctx, m.target(), c.request(), live); err != nil {
		return nil, m.describe(err)
	}
	// An import can leave such a field owned by another manager.
	rivals, _ := live.removal(c)
	patch := values.Merge(removalPatch(c.Previous, c.Spec, live.Spec), rivals)
	if len(patch) == 0 {
		return live, nil
	}
	live = &Live{}
	return live, m.describe(m.Client.Patch(ctx, m.target(), types.MergePatchType, values.Tree{"spec": patch}, live))
}

// request asks for a refresh with the write, so that its answer tells a new status from an old one. For the sidecar that
// is a hard one: Argo CD may have cached this very source, from before a destroy or a revert, with other content behind it.
func (c Content) request() kube.Manifest {
	m := c.manifest()
	m.Metadata.Annotations[argocd.RefreshAnnotation] = argocd.RefreshNormal
	if values.Has(c.Spec, fieldPath("source.plugin")) {
		m.Metadata.Annotations[argocd.RefreshAnnotation] = argocd.RefreshHard
	}
	return m
}

func (c Content) manifest() kube.Manifest {
	annotations := map[string]string{argocd.ManagedAnnotation: "true"}
	maps.Copy(annotations, c.Annotations)
	return kube.Manifest{
		APIVersion: argocd.Applications.GroupVersion().String(), Kind: "Application",
		Metadata: kube.Metadata{Labels: c.Labels, Annotations: annotations}, Spec: c.Spec,
	}
}

// Delete asks for the Application's deletion. Its workloads go with it only if asked, whatever finalizer it had.
func (m Managed) Delete(ctx context.Context, workloads bool) error {
	if err := kube.RetryOnConflict(func() error { return m.setFinalizers(ctx, workloads) }); err != nil {
		return err
	}
	if err := m.Client.Remove(ctx, m.target()); !errors.Is(err, kube.ErrNoResource) {
		return m.describe(err)
	}
	return nil
}

func (m Managed) setFinalizers(ctx context.Context, workloads bool) error {
	live, err := m.Get(ctx)
	if live == nil || err != nil {
		return err
	}
	finalizers := live.finalizersFor(workloads)
	if slices.Equal(finalizers, live.Metadata.Finalizers) {
		return nil
	}
	patch := values.Tree{"metadata": values.Tree{"resourceVersion": live.Metadata.ResourceVersion, "finalizers": finalizers}}
	return m.describe(m.Client.Patch(ctx, m.target(), types.MergePatchType, patch, nil))
}

func (l *Live) finalizersFor(workloads bool) []string {
	finalizers := slices.Clone(l.Metadata.Finalizers)
	switch {
	case !workloads:
		// Argo CD runs a chart's delete hooks even without the cascade, and they tear down its data.
		return slices.DeleteFunc(finalizers, func(f string) bool { return strings.Contains(f, finalizerSuffix) })
	case argocd.Cascades(finalizers) || l.Metadata.DeletionTimestamp != nil:
		return finalizers
	default:
		return append(finalizers, argocd.CascadeFinalizer)
	}
}
