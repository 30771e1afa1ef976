package argocd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// EvaluateSet tells what a set, which may be nil, generates from the objects. If the worker fails, as at one of its limits, all generators are unknown.
func (s Scope) EvaluateSet(ctx context.Context, renderer *chart.Renderer, set *ApplicationSet, objects source.Reader) appset.Result {
	failed := appset.Result{Unknown: map[int]string{}}
	if set == nil {
		return failed
	}
	in := appset.Input{Spec: set.Spec.Spec, Repositories: map[string]map[string][]byte{}}
	for _, generator := range set.Spec.Generators {
		for _, git := range generator.Gits() {
			if r, served := s.GeneratorReference(git); served && !r.Pinned {
				if o, err := objects.Get(ctx, r.ID); err == nil || errors.Is(err, kube.ErrNotFound) {
					in.Repositories[git.Address()] = ServedFiles(o, r.Project)
				}
			}
		}
	}
	result, err := renderer.Generate(ctx, in)
	if err == nil {
		return result
	}
	for i := range set.Spec.Generators {
		failed.Unknown[i] = "its templates: " + err.Error()
	}
	return failed
}

// ServedFiles returns the files of an object's repository, or nil if the server refuses it to the project.
func ServedFiles(o *kube.Object, project string) map[string][]byte {
	if o == nil || !Grants(Projects(o), project) {
		return nil
	}
	files := map[string][]byte{}
	for key, content := range o.Data {
		if gitcommit.Servable(key) {
			files[key] = append([]byte{}, content...)
		}
	}
	return files
}

// Decode returns the Application of one of the set's entries, and its whole manifest. Both are nil if it holds no valid one.
func (s *ApplicationSet) Decode(entry appset.Entry) (app *Application, manifest values.Tree) {
	decoder := json.NewDecoder(bytes.NewReader(entry.Manifest))
	decoder.UseNumber()
	if decoder.Decode(&manifest) != nil || json.Unmarshal(entry.Manifest, &app) != nil {
		return nil, nil
	}
	app.Namespace = s.Namespace
	return app, manifest
}
