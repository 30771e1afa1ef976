// Package sidecar is Argo CD's config management plugin. It renders
// one source of an Application with only what is granted to its project.
package sidecar

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// otherWorkTimeout is what fetching and resolving may add to the render's time. By default the sum is just under Argo CD's 60 s.
const otherWorkTimeout = 7 * time.Second

// Generate is the config management plugin: it renders the chart in the working
// directory as Argo CD's environment variables describe it.
func Generate(ctx context.Context, renderer *chart.Renderer, userAgent string) (*chart.Result, error) {
	project := os.Getenv("ARGOCD_APP_PROJECT_NAME")
	// The name becomes part of the path of the project's keys.
	if err := kube.CheckName(project); err != nil && project != "" {
		return nil, fmt.Errorf("project: %w", err)
	}
	options, err := optionsFromEnvironment()
	if err != nil {
		return nil, err
	}
	if err := refuseExposedSecrets(options.Sources); err != nil {
		return nil, err
	}
	pipeline, err := sidecarPipeline(project, renderer, userAgent)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, options.Limits.Timeout+otherWorkTimeout)
	defer cancel()
	_, result, err := pipeline.Run(ctx, options)
	switch {
	case errors.Is(err, chart.ErrTimeLimit), err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%w\nThe operator can raise %s in the sidecar, to ten seconds less than Argo CD's own time-outs "+
			"(controller.repo.server.timeout.seconds and ARGOCD_EXEC_TIMEOUT)", err, envRenderTimeout)
	case errors.Is(err, chart.ErrNeedsHelm4):
		return nil, fmt.Errorf("%w\nThe operator can make 4 the default with %s in the sidecar", err, EnvHelmVersion)
	case errors.Is(err, fetch.ErrUnauthorized):
		return nil, fmt.Errorf("%w\nArgo CD gives plugins no repository credentials. "+
			"The operator can add a login for the project %q to the sidecar's repositories file (%s)", err, project, envRepositories)
	case errors.As(err, new(*decrypt.KeyError)), errors.Is(err, decrypt.ErrNoGitCryptKey):
		return nil, fmt.Errorf("%w\nThe sidecar uses only the keys of the project %q (in %s), "+
			"and its cloud identity only for the projects in %s", err, project, envKeysDir, envCloudProjects)
	default:
		return result, err
	}
}

func sidecarPipeline(project string, renderer *chart.Renderer, userAgent string) (render.Pipeline, error) {
	keys, keysErr := projectKeys(project)
	credentials, credentialsErr := projectCredentials(project)
	if err := cmp.Or(keysErr, credentialsErr); err != nil {
		return render.Pipeline{}, err
	}
	return Confine(render.Pipeline{
		Charts:   fetch.New(fetch.Config{CacheDir: fetch.DefaultCacheDir(), Credentials: credentials, UserAgent: userAgent}),
		Renderer: renderer,
		Resolver: source.Resolver{
			Objects:   kube.New(sidecarCluster()),
			Namespace: cmp.Or(os.Getenv(EnvNamespace), source.DefaultNamespace),
			Decryptor: decrypt.New(keys),
		},
	}, project)
}

func optionsFromEnvironment() (render.Options, error) {
	app := os.Getenv("ARGOCD_APP_NAME")
	// An Application outside Argo CD's namespace is called namespace_name.
	if _, name, prefixed := strings.Cut(app, "_"); prefixed {
		app = name
	}
	settings, err := settingsFromEnvironment()
	if err != nil {
		return render.Options{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return render.Options{}, err
	}
	root, rootInRepository := sourceRoot(dir, os.Getenv("ARGOCD_APP_SOURCE_PATH"))
	options, optionsErr := Options(settings, fetch.Ref{Chart: dir, Root: root}, app, os.Getenv("ARGOCD_APP_NAMESPACE"))
	allowOverrides, overridesErr := envFlag(envSourceOverrides)
	remoteSchemas, schemasErr := envFlag(envRemoteSchemas)
	helmVersion, versionErr := DefaultHelmVersion()
	timeout, timeoutErr := renderTimeout()
	if err := cmp.Or(optionsErr, overridesErr, schemasErr, versionErr, timeoutErr); err != nil {
		return render.Options{}, err
	}
	options.RootInRepository = rootInRepository
	options.RemoteSchemas = remoteSchemas
	options.Limits.Timeout = timeout
	options.HelmVersion = cmp.Or(options.HelmVersion, helmVersion)
	options.KubeVersion = cmp.Or(options.KubeVersion, os.Getenv("KUBE_VERSION"))
	if !options.OnlyTheseAPIs {
		options.APIVersions = EnvList("KUBE_API_VERSIONS")
	}
	if allowOverrides {
		return options, nil
	}
	return options, refuseOverrides(options.Chart)
}

func settingsFromEnvironment() (argocd.Plugin, error) {
	var settings argocd.Plugin
	if json.Unmarshal([]byte(cmp.Or(os.Getenv("ARGOCD_APP_PARAMETERS"), "null")), &settings.Parameters) != nil {
		return settings, errors.New("ARGOCD_APP_PARAMETERS is not a JSON list of parameters")
	}
	for _, entry := range os.Environ() {
		if authors, found := strings.CutPrefix(entry, "ARGOCD_ENV_"); found {
			name, value, _ := strings.Cut(authors, "=")
			settings.Env = append(settings.Env, argocd.EnvEntry{Name: name, Value: value})
		}
	}
	return settings, nil
}

// sourceRoot finds the top of what Argo CD sent, above which lie other tenants' renders. That is the repository's
// root or, under --plugin-use-manifest-generate-paths, the folder inRepository on the way to appPath.
// The top has a random name, so no path that an author can write reaches past it.
func sourceRoot(dir, appPath string) (root, inRepository string) {
	if !filepath.IsLocal(appPath) {
		return dir, "."
	}
	root = dir
	inRepository = filepath.Clean(appPath)
	for inRepository != "." && filepath.Base(root) == filepath.Base(inRepository) {
		root = filepath.Dir(root)
		inRepository = filepath.Dir(inRepository)
	}
	return root, inRepository
}
