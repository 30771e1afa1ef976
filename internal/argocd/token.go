package argocd

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// tokenVariable is our entry in plugin.env. Argo CD caches manifests by source,
// so a new token renders anew and, like any change of source, syncs with hooks.
const tokenVariable = "HELMBRIDGE_REFRESH"

// keepsToken reports whether a token in sources would stay. One that an owner
// reverts is worse than none, since the old source serves its old render.
func (a *application) keepsToken(sources []pluginSource) bool {
	meta := a.Metadata
	if slices.ContainsFunc(meta.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "ApplicationSet" }) {
		return false
	}
	// Whoever applies the Application replaces its lists whole.
	list := `"f:sources"`
	if len(a.Spec.Sources) == 0 {
		list = `"f:env"`
		if !slices.ContainsFunc(sources, pluginSource.hasAuthorsEnv) {
			return true
		}
	}
	applied := meta.Annotations["argocd.argoproj.io/tracking-id"] + meta.Annotations[corev1.LastAppliedConfigAnnotation] +
		meta.Labels["app.kubernetes.io/instance"] + meta.Labels["argocd.argoproj.io/instance"]
	return applied == "" && !slices.ContainsFunc(meta.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.Operation == metav1.ManagedFieldsOperationApply && m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(list))
	})
}

func (s pluginSource) hasAuthorsEnv() bool {
	return slices.ContainsFunc(s.plugin.Env, func(e struct{ Name string }) bool { return e.Name != tokenVariable })
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// changeToken uses a random token, as any that was used before would serve its old render.
func (r *Refresher) changeToken(ctx context.Context, app *application, changed func(kube.ID) bool) error {
	const maxAttempts = 10
	for attempt := 1; ; attempt++ {
		var patch []patchOperation
		sources, _ := r.affected(app, changed)
		for _, s := range sources {
			patch = append(patch, s.tokenPatch(rand.Text())...)
		}
		if len(patch) == 0 {
			return nil
		}
		err := r.Client.Patch(ctx, app.target(), types.JSONPatchType, patch, nil)
		// A failed test means that someone else changed the source.
		if !apierrors.IsInvalid(err) || attempt == maxAttempts {
			return err
		}
		if app, err = await(ctx, r.Client, app.target(), func(*application) bool { return true }); err != nil {
			return err
		}
	}
}

func (s pluginSource) tokenPatch(token string) []patchOperation {
	at := "/spec/source/plugin"
	if last := s.path[len(s.path)-1]; last.IsIndex {
		at = fmt.Sprintf("/spec/sources/%d/plugin", last.Index)
	}
	entry := map[string]string{"name": tokenVariable, "value": token}
	change := patchOperation{"add", at + "/env/-", entry}
	if i := slices.IndexFunc(s.plugin.Env, func(e struct{ Name string }) bool { return e.Name == tokenVariable }); i >= 0 {
		change = patchOperation{"replace", fmt.Sprintf("%s/env/%d", at, i), entry}
	} else if len(s.plugin.Env) == 0 {
		change = patchOperation{"add", at + "/env", []map[string]string{entry}}
	}
	return []patchOperation{{"test", at, s.Plugin}, change}
}
