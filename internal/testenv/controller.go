package testenv

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
)

// ArgoCDKind returns the objects of one of Argo CD's kinds in a namespace. It installs a minimal CRD if the cluster has none.
func (c *Cluster) ArgoCDKind(t testing.TB, namespace, kind string) dynamic.ResourceInterface {
	t.Helper()
	Check(t, c.InstallArgoCDKinds(t.Context()))
	return c.Dynamic.Resource(ArgoCDResource(strings.ToLower(kind) + "s")).Namespace(namespace)
}

// Control edits each Application again and again until the test ends, and writes those for which edit reports true.
func (a Applications) Control(edit func(app *unstructured.Unstructured) bool) {
	var running sync.WaitGroup
	a.t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(a.t.Context(), func(ctx context.Context) {
			list, err := a.API.List(ctx, metav1.ListOptions{})
			if err != nil {
				return
			}
			for _, app := range list.Items {
				if edit(&app) {
					// After a conflict the next round does it again.
					_, _ = a.API.Update(ctx, &app, metav1.UpdateOptions{})
				}
			}
		}, 50*time.Millisecond)
	})
}

// Compare is like Answer, but as Argo CD does, it also looks at an Application whose sources have changed, and records
// what it compared. status gives the new status as YAML, or "" to leave the Application for later.
func (a Applications) Compare(status func(app *unstructured.Unstructured) string) {
	a.Control(func(app *unstructured.Unstructured) bool {
		compared := map[string]any{}
		for _, field := range []string{"source", "sources"} {
			if value := Field(app, "spec."+field); value != nil {
				compared[field] = runtime.DeepCopyJSONValue(value)
			}
		}
		if app.GetAnnotations()[RefreshAnnotation] == "" && reflect.DeepEqual(Field(app, "status.sync.comparedTo"), compared) {
			return false
		}
		text := status(app)
		if text == "" {
			return false
		}
		next := Manifests(a.t, text)[0].Object
		if record := Field(app, "status.operationState"); record != nil && next["operationState"] == nil {
			next["operationState"] = record
		}
		app.Object["status"] = next
		unstructured.RemoveNestedField(app.Object, "metadata", "annotations", RefreshAnnotation)
		return unstructured.SetNestedMap(app.Object, compared, "status", "sync", "comparedTo") == nil
	})
}

// Statuses for Compare.
const (
	StatusHealthy   = "{sync: {status: Synced}, health: {status: Healthy}}"
	StatusOutOfSync = "{sync: {status: OutOfSync}, health: {status: Healthy}}"
)

// StatusBroken is the status with which Argo CD 3.5 reports the plugin's error.
func StatusBroken(cause string) string {
	return "sync: {status: Unknown}\nconditions:\n- type: ComparisonError\n  message: |-\n    " +
		"Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown desc = " +
		"plugin sidecar failed. error generating manifests in cmp: rpc error: code = Unknown desc = error generating manifests: " +
		"`helmbridge argocd generate` failed exit status 1: helmbridge: " + cause
}
