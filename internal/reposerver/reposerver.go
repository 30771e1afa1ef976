// Package reposerver does with a source of an Application what Argo CD's
// repo-server and the sidecar would: it fetches the chart and merges the values,
// ready for the pipeline to render.
//
// Somebody else may have written the Application. So it gets only the objects
// that are granted to its project and the files of its own sources, and no
// local path unless the caller offers a checkout.
package reposerver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/sidecar"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ErrNotAChart is the failure of a source that Argo CD renders by other means than Helm or the sidecar.
var ErrNotAChart = errors.New("it is not a Helm chart")

// ErrUnsupported is the failure of something that Argo CD can be set up to do.
var ErrUnsupported = errors.New("is not supported here")

// Loader loads sources. Its copies share the Fetcher, and may be given other objects to read.
type Loader struct {
	// Pipeline resolves the plugin's sources. Its objects also stand for the repositories of helmbridge serve.
	Pipeline render.Pipeline
	Fetcher  *Fetcher
	Scope    argocd.Scope
	// HelmVersion serves a source that names none. It may be zero.
	HelmVersion chart.HelmVersion
	// Checkout, if set, returns the local files that stand for a source's Git repository, or nil to fetch it.
	// Their Revision is empty if no commit is known.
	Checkout func(argocd.Source) *fetch.Tree
	// Manifest, if set, is the Application as its author wrote it, which gives inline values their line numbers.
	Manifest []byte
}

// Renders reports whether Argo CD takes manifests from a source, which it does not from one that only has a ref.
func Renders(src argocd.Source) bool {
	return src.Ref == "" || src.Path != "" || src.Chart != ""
}

// ReadsRef reports whether a source's Helm settings name a file of the source with that ref.
func ReadsRef(src argocd.Source, ref string) bool {
	if src.Helm == nil {
		return false
	}
	paths := slices.Clone(src.Helm.ValueFiles)
	for _, parameter := range src.Helm.FileParameters {
		paths = append(paths, parameter.Path)
	}
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, "$"+ref+"/") })
}

// MayBeChart reports whether a source can be a chart, as far as that shows without fetching it.
func MayBeChart(src argocd.Source) bool {
	src = src.Normalized()
	return src.Kustomize == nil && src.Directory == nil && (src.Plugin == nil || src.UsesPlugin())
}

// Load loads the source at an index of app.Sources. A failure to fetch is a render.Error of that step.
func (l Loader) Load(ctx context.Context, app *argocd.Application, index int) (*render.Input, error) {
	if err := CheckSpec(app); err != nil {
		return nil, err
	}
	src := app.Sources()[index].Normalized()
	_, _, served := l.Scope.ServedObject(src.RepoURL)
	if !served && !MayBeChart(src) {
		return nil, ErrNotAChart
	}
	repo, err := l.repository(ctx, src)
	if err != nil {
		return nil, err
	}
	s := &appSource{Loader: l, app: app, index: index, Source: src, repo: repo, folder: path.Clean(src.Path), references: map[string]*repository{}}
	if isChartRepository(src) {
		s.folder = "."
	}
	if err := s.checkFolder(); err != nil {
		return nil, err
	}
	if err := s.applyOverrides(); err != nil {
		return nil, err
	}
	switch {
	case hasSeveralTools(s.Source):
		return nil, fmt.Errorf("with its .argocd-source files it %s, which Argo CD refuses", severalTools)
	case repo.revision == "" && s.namesRevision():
		return nil, errors.New("it uses $ARGOCD_APP_REVISION, but git finds no commit in the folder that stands for its repository")
	case served && s.isPlainFolder():
		return s.loadManifests()
	case !MayBeChart(s.Source) || s.Kustomize != nil || s.Directory != nil || s.Helm == nil && s.Plugin == nil && !s.looksLikeChart():
		return nil, ErrNotAChart
	}
	fetched, err := l.Fetcher.chartIn(ctx, repo, s.folder)
	if err != nil {
		return nil, &render.Error{Step: render.Fetching, Err: err}
	}
	if s.UsesPlugin() {
		return s.loadForPlugin(ctx, fetched)
	}
	return s.loadForHelm(ctx, fetched)
}

// appSource is one source of an Application, with the files of its repository.
type appSource struct {
	Loader
	argocd.Source
	app   *argocd.Application
	index int
	repo  *repository
	// folder is the chart's path in repo.
	folder string
	// references are the repositories of other sources that it has read, by their addresses.
	references map[string]*repository
}

// ErrNoFolder is the failure of a source whose path is not in its repository.
var ErrNoFolder = errors.New("its repository has no such folder")

func (s *appSource) checkFolder() error {
	if !fs.ValidPath(s.folder) {
		return fmt.Errorf("the path %s is outside its repository", s.Path)
	}
	_, err := fs.Stat(s.repo.files, s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("path %s: %w", s.folder, ErrNoFolder)
	}
	return err
}

var kustomizations = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// looksLikeChart is Argo CD's guess for a source that does not say what it is.
func (s *appSource) looksLikeChart() bool {
	return s.exists("Chart.yaml") && !slices.ContainsFunc(kustomizations, s.exists)
}

func (s *appSource) exists(name string) bool {
	_, err := fs.Stat(s.repo.files, path.Join(s.folder, name))
	return err == nil
}

func (s *appSource) namesRevision() bool {
	return strings.Contains(fmt.Sprint(s.Helm, s.Plugin), "ARGOCD_APP_REVISION")
}

// clusterVariable matches what Argo CD expands from the destination cluster, which is not known while a source is loaded.
var clusterVariable = regexp.MustCompile(`\$\{?KUBE_`)

func (s *appSource) loadForPlugin(ctx context.Context, fetched *fetch.Chart) (*render.Input, error) {
	if slices.ContainsFunc(s.Plugin.Env, func(e argocd.EnvEntry) bool {
		return e.Name == argocd.SourcesVariable && clusterVariable.MatchString(e.Value)
	}) {
		return nil, fmt.Errorf("a $KUBE_ variable in %s %w", argocd.SourcesVariable, ErrUnsupported)
	}
	options, err := sidecar.Options(s.Plugin.Expanded(s.variables()), fetch.Ref{FS: s.repo.files, Chart: s.folder}, s.app.Name, s.app.Spec.Destination.Namespace)
	if err != nil {
		return nil, err
	}
	options.HelmVersion = cmp.Or(options.HelmVersion, s.HelmVersion).OrDefault()
	if i := slices.IndexFunc(s.Plugin.Parameters, func(p argocd.Parameter) bool { return p.Name == argocd.SourcesParameter }); i >= 0 {
		source.Locate(options.Sources, s.location(values.Key("plugin"), values.Key("parameters"), values.Index(i), values.Key("string")))
	}
	confined, err := sidecar.Confine(s.Pipeline, s.app.Project())
	if err != nil {
		return nil, err
	}
	return confined.Resolve(ctx, options, fetched)
}

// location is where a part of the source stands in the manifest.
func (s *appSource) location(steps ...values.Step) values.Location {
	return values.Location{Text: s.Manifest, Path: slices.Concat(values.Path{values.Key("spec")}, s.app.Spec.SourcePath(s.index), steps)}
}

// isChartRepository follows Argo CD, which ignores chart beside an oci:// address.
func isChartRepository(src argocd.Source) bool {
	return src.Chart != "" && !strings.HasPrefix(src.RepoURL, ociPrefix)
}

// UseCluster gives a loaded source the cluster's version and APIs, where it names none of its own.
func UseCluster(in *render.Input, kubeVersion string, apiVersions []string) {
	in.Options.KubeVersion = cmp.Or(in.Options.KubeVersion, argocd.PlainKubeVersion(kubeVersion))
	if len(in.Options.APIVersions) == 0 {
		in.Options.APIVersions = apiVersions
	}
}
