//go:build argocd

package e2e

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// touchOverlooked stands in for Argo CD's periodic refresh, which comes later than a test waits. Its controller can
// overlook a write that comes just after its own, as argocd.Application.Touch explains. Only a new spec and an
// ApplicationSet's sync are helped along here, because the server must see to its own writes.
func (a *argoCD) touchOverlooked(t *testing.T) {
	applications := a.Dynamic.Resource(testenv.ArgoCDResource("applications")).Namespace("argocd")
	versions := map[types.UID]string{}
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			list, err := applications.List(ctx, metav1.ListOptions{})
			if err != nil {
				return
			}
			for _, app := range list.Items {
				if versions[app.GetUID()] == app.GetResourceVersion() && awaitsController(&app) {
					patch := fmt.Appendf(nil, `{"status": {"observedAt": %q}}`, time.Now().Format(time.RFC3339))
					_, err := applications.Patch(ctx, app.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
					t.Logf("touched %s, whose operation is %v: %v", app.GetName(), testenv.Field(&app, "operation"), err)
				}
				versions[app.GetUID()] = app.GetResourceVersion()
			}
		}, 25*time.Second)
	}()
}

func awaitsController(app *unstructured.Unstructured) bool {
	field := func(path string) any { return testenv.Field(app, path) }
	if field("operation.initiatedBy.username") == "applicationset-controller" {
		return field("status.operationState.phase") != "Running"
	}
	compared := field("status.sync.comparedTo.source.targetRevision")
	return compared != nil && !reflect.DeepEqual(field("spec.source"), field("status.sync.comparedTo.source"))
}
