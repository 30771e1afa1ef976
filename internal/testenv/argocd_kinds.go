package testenv

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// minimalCRD is like Argo CD's where it matters: lists are atomic, and only an ApplicationSet's status is a subresource.
const minimalCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {%[3]s}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// InstallArgoCDKinds installs a minimal CRD for each of Argo CD's kinds that the cluster lacks.
func (c *Cluster) InstallArgoCDKinds(ctx context.Context) error {
	for kind, subresources := range map[string]string{"Application": "", "AppProject": "", "ApplicationSet": "status: {}"} {
		plural := strings.ToLower(kind) + "s"
		if err := c.Create(ctx, "", fmt.Sprintf(minimalCRD, kind, plural, subresources)); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
		err := waitUntil(ctx, plural+" are served", func(ctx context.Context) bool {
			_, err := c.Dynamic.Resource(ArgoCDResource(plural)).List(ctx, metav1.ListOptions{Limit: 1})
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// AddOpenProject makes a namespace stand for Argo CD's own, as far as a plan can tell:
// it has an AppProject that admits every source. No controller runs.
func (c *Cluster) AddOpenProject(ctx context.Context, namespace, project string) error {
	if err := c.InstallArgoCDKinds(ctx); err != nil {
		return err
	}
	return c.Create(ctx, namespace, fmt.Sprintf(openProject, project))
}
