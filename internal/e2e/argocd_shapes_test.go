//go:build argocd

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

const shapeTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {values: {{ toJson .Values | quote }}}
`

// shapes are the sources of Applications. Both sides must refuse those whose name says so, and render the others alike.
var shapes = map[string]string{
	"plain":              "source: {CHART}",
	"revision":           "source: {CHART, targetRevision: main, helm: {parameters: [{name: a, value: x$ARGOCD_APP_REVISION_SHORT}]}}",
	"revision-of-head":   "source: {CHART, helm: {parameters: [{name: a, value: x$ARGOCD_APP_REVISION}]}}",
	"revision-of-tag":    "source: {CHART, targetRevision: v1, helm: {parameters: [{name: a, value: x$ARGOCD_APP_REVISION_SHORT_8}]}}",
	"empty-directory":    "source: {CHART, directory: {recurse: false}, helm: {values: 'a: 1'}}",
	"empty-jsonnet":      "source: {CHART, directory: {jsonnet: {}}}",
	"empty-kustomize":    "source: {CHART, kustomize: {namePrefix: ''}, helm: {values: 'a: 1'}}",
	"empty-helm":         "source: {CHART, helm: {valueFiles: []}, plugin: {name: helmbridge}}",
	"sources-win":        "source: {CHART, helm: {values: 'a: one'}}, sources: [{CHART, helm: {values: 'a: several'}}]",
	"same-repository":    "sources: [{CHART, targetRevision: main, READS}, {APPS, ref: values}]",
	"own-ref":            "sources: [{CHART, ref: values, READS}, {OTHER, ref: other}]",
	"unread-revision":    "sources: [{CHART, targetRevision: v1}, {APPS, targetRevision: main, ref: values}]",
	"other-repository":   "sources: [{CHART, READS}, {OTHER, targetRevision: 1.0.0, ref: values}]",
	"tag-prefix":         "sources: [{CHART, READS}, {OTHER, targetRevision: '1.*', tagPrefix: team/, ref: values}]",
	"missing-file":       "source: {CHART, helm: {valueFiles: [absent.yaml], ignoreMissingValueFiles: true}}",
	"refused-revisions":  "sources: [{CHART, targetRevision: v1, READS}, {APPS, targetRevision: main, ref: values}]",
	"two-revisions":      "sources: [{CHART, helm: {valueFiles: [$a/env.yaml, $b/env.yaml]}}, {OTHER, ref: a}, {OTHER, targetRevision: 1.0.0, ref: b}]",
	"refused-same-ref":   "sources: [{CHART, READS}, {APPS, ref: values}, {OTHER, ref: values}]",
	"refused-bad-ref":    "sources: [{CHART}, {OTHER, ref: my.values}]",
	"refused-no-ref":     "sources: [{CHART, READS}, {OTHER, ref: other}]",
	"refused-no-path":    "sources: [{CHART}, {OTHER}]",
	"refused-no-version": "source: {REPOSITORY, chart: shape}",
	"refused-two-tools":  "sources: [{CHART}, {CHART, directory: {recurse: true}, helm: {values: 'a: 1'}}]",
	"refused-plugin":     "source: {CHART, helm: {values: 'a: 1'}, plugin: {name: helmbridge}}",
	"refused-no-file":    "source: {CHART, helm: {valueFiles: [absent.yaml]}}",
	"refused-outside":    "source: {CHART, helm: {valueFiles: [../../env.yaml]}}",
}

func TestArgoCDShapes(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	argo := startArgoCD(t)
	git, repository := serveShapes(t)
	checkout := filepath.Join(t.TempDir(), "apps")
	testenv.Must(git.Run("apps", "clone", git.URL+"/apps.git", checkout))(t)
	apps := fmt.Sprintf("repoURL: '%s/apps.git'", git.URL)
	expand := strings.NewReplacer(
		"CHART", apps+", path: chart", "APPS", apps, "OTHER", fmt.Sprintf("repoURL: '%s/other.git'", git.URL),
		"REPOSITORY", fmt.Sprintf("repoURL: '%s'", repository.URL), "READS", "helm: {valueFiles: [$values/env.yaml]}")

	for name, sources := range shapes {
		manifest := argoApplication(name, argoSpec("default", expand.Replace(sources), syncAuto))
		testenv.WriteFiles(t, checkout, map[string]string{name + ".yaml": manifest})
		argo.Submit(t, "", manifest)
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		t.Run(name, func(t *testing.T) {
			s := &argoScenario{argoCD: argo, t: t, apps: argo.Applications(t, "argocd")}
			if name == "two-revisions" && argo.Before34() {
				t.Skip("this Argo CD refuses what later ones read at the first ref's revision")
			}
			s.agreesOnShape(name, filepath.Join(checkout, name+".yaml"))
		})
	}
}

func serveShapes(t *testing.T) (*chartserver.Git, *chartserver.Repository) {
	git := testenv.Must(chartserver.NewGit(chartserver.Options{}, t.TempDir()))(t)
	t.Cleanup(git.Close)
	commit := func(repository, tag string, files map[string]string) {
		testenv.Must(git.Commit(repository, files))(t)
		testenv.Must(git.Run(repository, "tag", tag))(t)
	}
	commit("apps", "v1", map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: shape, version: 1.0.0}", "chart/templates/a.yaml": shapeTemplate})
	commit("apps", "v2", map[string]string{"env.yaml": "from: apps"})
	commit("other", "1.0.0", map[string]string{"env.yaml": "from: the plain tag"})
	commit("other", "team/1.1.0", map[string]string{"env.yaml": "from: the prefixed tag"})
	repository := testenv.Must(chartserver.NewRepository(chartserver.Options{}, filepath.Join(git.WorkTree("apps"), "chart")))(t)
	t.Cleanup(repository.Close)
	return git, repository
}

func (s *argoScenario) agreesOnShape(name, manifest string) {
	refused := strings.HasPrefix(name, "refused")
	s.await(name, "is synced, or refused if its name says so", func() bool {
		if !refused {
			return s.is(name, "Synced") && s.live(name).Data != nil
		}
		return s.is(name, "Unknown") && testenv.Field(s.apps.Get(name), "status.conditions") != nil
	})
	for flag, argument := range map[string]string{"--app": name, "--application": manifest} {
		render := exec.CommandContext(s.t.Context(), testenv.SharedInstallation(s.t).Binary, "render", flag, argument, "--helm-version", fmt.Sprint(s.HelmVersion()))
		render.Env = []string{"PATH=" + os.Getenv("PATH"), "KUBECONFIG=" + s.Kubeconfig, "HELMBRIDGE_CACHE_DIR="}
		var messages strings.Builder
		render.Stderr = &messages
		output, err := render.Output()
		if refused != (err != nil) {
			s.t.Fatalf("%s: %v\n%s%s", flag, err, output, &messages)
		}
		if refused {
			continue
		}
		var rendered []any
		for _, object := range testenv.Manifests(s.t, string(output)) {
			rendered = append(rendered, object.GetName(), testenv.Field(object, "data.values"))
		}
		if diff := cmp.Diff([]any{name, s.live(name).Data["values"]}, rendered); diff != "" {
			s.t.Errorf("-Argo CD +%s:\n%s", flag, diff)
		}
	}
}
