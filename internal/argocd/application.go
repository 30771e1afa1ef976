package argocd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	refreshAnnotation = "argocd.argoproj.io/refresh"
	pollInterval      = 100 * time.Millisecond
)

var applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

// application is the part of Argo CD's Application that we read. We only ever patch it.
type application struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Project     string
		Destination struct{ Namespace string }
		Source      *appSource
		Sources     []appSource
		SyncPolicy  struct{ Automated *struct{ Enabled *bool } }
	}
	Operation *struct{}
	Status    struct {
		Conditions     []struct{ Type, Message string }
		Sync           struct{ Status string }
		OperationState operationState
	}
}

// operationState is the record of the last sync.
type operationState struct {
	Phase, Message string
	RetryCount     int
	SyncResult     struct{ Source appSource }
	// raw is nil if there is no record.
	raw json.RawMessage
}

func (s *operationState) UnmarshalJSON(text []byte) error {
	type fields operationState
	if string(text) != "null" {
		s.raw = bytes.Clone(text)
	}
	return json.Unmarshal(text, (*fields)(s))
}

type appSource struct {
	RepoURL, Chart, Path, TargetRevision string
	// Plugin stays raw so that a patch can test for exactly this value.
	Plugin json.RawMessage
	Helm   json.RawMessage
}

type plugin struct {
	Name       string
	Env        []struct{ Name string }
	Parameters []parameter
}

// pluginSource is a source that helmbridge renders, and its place in the Application.
type pluginSource struct {
	appSource
	plugin plugin
	path   values.Path
}

func (a *application) String() string {
	return fmt.Sprintf("Application %s/%s", a.Metadata.Namespace, a.Metadata.Name)
}

func (a *application) target() kube.Target {
	return kube.Target{Resource: applications, Namespace: a.Metadata.Namespace, Name: a.Metadata.Name}
}

func (a *application) pluginSources() []pluginSource {
	var found []pluginSource
	add := func(s appSource, steps ...values.Step) {
		var p plugin
		// A plugin.yaml with a version gives the name a suffix.
		if json.Unmarshal(s.Plugin, &p) == nil && (p.Name == pluginName || strings.HasPrefix(p.Name, pluginName+"-")) {
			found = append(found, pluginSource{s, p, append(values.Path{values.Key("spec")}, steps...)})
		}
	}
	for i, s := range a.Spec.Sources {
		add(s, values.Key("sources"), values.Index(i))
	}
	// Argo CD ignores source beside sources.
	if len(a.Spec.Sources) == 0 && a.Spec.Source != nil {
		add(*a.Spec.Source, values.Key("source"))
	}
	return found
}

func (a *application) automated() bool {
	auto := a.Spec.SyncPolicy.Automated
	return auto != nil && (auto.Enabled == nil || *auto.Enabled)
}

// idle is false while the controller serves a refresh. It would drop another request.
func (a *application) idle() bool { return a.Metadata.Annotations[refreshAnnotation] == "" }

// renderError returns Argo CD's reason why it could not compute the manifests.
func (a *application) renderError() error {
	for _, c := range a.Status.Conditions {
		if c.Type == "ComparisonError" || c.Type == "InvalidSpecError" || c.Type == "UnknownError" {
			return fmt.Errorf("%s: %s", c.Type, c.Message)
		}
	}
	return nil
}

// await polls until done, and returns the last Application that it saw, also on failure.
func await(ctx context.Context, client *kube.Client, t kube.Target, done func(*application) bool) (*application, error) {
	last := &application{}
	for pause := pollInterval; ; pause = min(pause+pause/10, time.Second) {
		app := &application{}
		if err := client.Read(ctx, t, app); err != nil {
			return last, errors.Join(err, ctx.Err())
		}
		if last = app; done(app) {
			return app, nil
		}
		select {
		case <-ctx.Done():
			return last, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// reconcile has the controller look at the Application afresh, and returns the outcome.
func reconcile(ctx context.Context, client *kube.Client, t kube.Target, kind string) (*application, error) {
	if app, err := await(ctx, client, t, (*application).idle); err != nil {
		return app, err
	}
	patch := map[string]kube.Metadata{"metadata": {Annotations: map[string]string{refreshAnnotation: kind}}}
	if err := client.Patch(ctx, t, types.MergePatchType, patch, nil); err != nil {
		return &application{}, err
	}
	return await(ctx, client, t, (*application).idle)
}
