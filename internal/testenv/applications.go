package testenv

import (
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// RefreshAnnotation asks Argo CD's controller to look at an Application.
const RefreshAnnotation = "argocd.argoproj.io/refresh"

// Applications are the Argo CD Applications in one namespace.
type Applications struct {
	API dynamic.ResourceInterface
	t   testing.TB
}

// Applications installs a minimal CRD if the cluster has none.
func (c *Cluster) Applications(t testing.TB, namespace string) Applications {
	t.Helper()
	return Applications{c.ArgoCDKind(t, namespace, "Application"), t}
}

// Get returns an Application, or an empty object if there is none.
func (a Applications) Get(name string) *unstructured.Unstructured {
	a.t.Helper()
	app, err := a.API.Get(a.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &unstructured.Unstructured{}
	}
	Check(a.t, err)
	return app
}

// Merge sends a merge patch, given as YAML.
func (a Applications) Merge(name, patch string) {
	a.t.Helper()
	body := Must(Manifests(a.t, patch)[0].MarshalJSON())(a.t)
	Must(a.API.Patch(a.t.Context(), name, types.MergePatchType, body, metav1.PatchOptions{}))(a.t)
}

// Answer stands in for Argo CD's controller until the test ends: answer edits
// each Application that asks for a refresh, and the request is then removed.
func (a Applications) Answer(answer func(app *unstructured.Unstructured)) {
	a.Control(func(app *unstructured.Unstructured) bool {
		if app.GetAnnotations()[RefreshAnnotation] == "" {
			return false
		}
		answer(app)
		unstructured.RemoveNestedField(app.Object, "metadata", "annotations", RefreshAnnotation)
		return true
	})
}

// WithoutArgoCD is a Proxy wrapper under which the API server does not know Argo CD's kinds.
func WithoutArgoCD(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = strings.Replace(r.URL.Path, "/argoproj.io/", "/absent.example.org/", 1)
		next.ServeHTTP(w, r)
	})
}
