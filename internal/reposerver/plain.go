package reposerver

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ManifestsChart prints its values. Given as values, manifests are compared and hidden like any other content.
var ManifestsChart = &fetch.Chart{Name: "manifests", Digest: "manifests", Files: []fetch.File{
	{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: manifests, version: 1.0.0}")},
	{Name: "templates/all.yaml", Data: []byte("{{ range .Values }}{{ range . }}\n---\n{{ toYaml . }}{{ end }}{{ end }}")},
}}

// isPlainFolder reports whether Argo CD takes all the manifests of the source as they stand.
func (s *appSource) isPlainFolder() bool {
	jsonnet, _ := fs.Glob(s.repo.files, "*.jsonnet")
	if s.Directory != nil {
		return s.Directory.Include+s.Directory.Exclude == "" && jsonnet == nil
	}
	return s.Helm == nil && s.Plugin == nil && s.Kustomize == nil && jsonnet == nil && !s.exists("Chart.yaml") && !slices.ContainsFunc(kustomizations, s.exists)
}

// loadManifests loads a served object whose keys are manifests. Argo CD passes over the keys that are none, such as values files.
func (s *appSource) loadManifests() (*render.Input, error) {
	in := &render.Input{Chart: ManifestsChart, Values: &source.Result{}, Options: render.Options{ForArgoCD: true, CheckObjects: true, AllowEmpty: true}}
	in.Options.ReleaseName = ManifestsChart.Name
	in.Options.HelmVersion = s.HelmVersion.OrArgoCDs()
	names, err := doublestar.Glob(s.repo.files, "*.{yaml,yml,json}")
	for _, name := range names {
		text, _ := fs.ReadFile(s.repo.files, name)
		has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
		if !has("apiVersion") || !has("kind") || !has("metadata") || has("+argocd:skip-file-rendering") {
			continue
		}
		documents, err := values.FilledDocuments(text)
		if err != nil {
			return nil, fmt.Errorf("file %s: %w", name, err)
		}
		in.Values.Add(&values.Origin{Name: "file " + name}, values.Tree{name: documents})
	}
	return in, err
}
