package argocd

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

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

const generateTimeout = 57 * time.Second

// Generate is the config management plugin: it renders the chart in the working
// directory as Argo CD's environment variables describe it.
func Generate(ctx context.Context, renderer *chart.Renderer, userAgent string) (*chart.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, generateTimeout)
	defer cancel()

	job, err := jobFromEnvironment()
	if err != nil {
		return nil, err
	}
	keys, keysErr := projectKeys(job.Project)
	credentials, credentialsErr := projectCredentials(job.Project)
	overrides, overridesErr := envFlag(envSourceOverrides)
	remoteSchemas, schemasErr := envFlag(envRemoteSchemas)
	if err = cmp.Or(keysErr, credentialsErr, overridesErr, schemasErr); err == nil && !overrides {
		err = job.refuseOverrides()
	}
	if err != nil {
		return nil, err
	}

	charts := fetch.New(fetch.Config{CacheDir: fetch.DefaultCacheDir(), Credentials: credentials, UserAgent: userAgent})
	c, resolved, err := job.Load(ctx, charts, source.Resolver{
		Objects:   kube.New(sidecarCluster()),
		Namespace: cmp.Or(os.Getenv(EnvNamespace), source.DefaultNamespace),
		Decryptor: decrypt.New(keys),
	})
	switch {
	case errors.Is(err, fetch.ErrUnauthorized):
		return nil, fmt.Errorf("%w\nArgo CD gives plugins no repository credentials. The operator can add a login for the project %q to the sidecar's repositories file (%s)", err, job.Project, envRepositories)
	case errors.As(err, new(*decrypt.KeyError)), errors.Is(err, decrypt.ErrNoGitCryptKey):
		return nil, fmt.Errorf("%w\nThe sidecar uses only the keys of the project %q (in %s), and its cloud identity only for the projects in %s", err, job.Project, envKeysDir, envCloudProjects)
	case err != nil:
		return nil, err
	}
	return job.Render(ctx, renderer, resolved, chart.Request{
		Chart: c, KubeVersion: os.Getenv("KUBE_VERSION"), APIVersions: EnvList("KUBE_API_VERSIONS"), RemoteSchemas: remoteSchemas,
	})
}

func jobFromEnvironment() (Job, error) {
	job := Job{App: os.Getenv("ARGOCD_APP_NAME"), Project: os.Getenv("ARGOCD_APP_PROJECT_NAME"), Destination: os.Getenv("ARGOCD_APP_NAMESPACE")}
	// An Application outside Argo CD's namespace is called namespace_name.
	if _, name, prefixed := strings.Cut(job.App, "_"); prefixed {
		job.App = name
	}
	// The name becomes part of the path of the project's keys.
	if job.Project != "" {
		if err := kube.CheckName(job.Project); err != nil {
			return Job{}, fmt.Errorf("project: %w", err)
		}
	}
	var list []parameter
	if json.Unmarshal([]byte(cmp.Or(os.Getenv("ARGOCD_APP_PARAMETERS"), "null")), &list) != nil {
		return Job{}, errors.New("ARGOCD_APP_PARAMETERS is not a JSON list of parameters")
	}
	dir, err := os.Getwd()
	if err != nil {
		return Job{}, err
	}
	job.Chart = fetch.Ref{Chart: dir, Root: sourceRoot(dir, os.Getenv("ARGOCD_APP_SOURCE_PATH"))}
	job.Parameters, err = decodeParameters(list)
	return job, err
}

// sourceRoot finds the repository's root, above which lie other tenants' renders.
// The root ends in a random name, so no path that an author can write reaches past it.
func sourceRoot(dir, appPath string) string {
	appPath = filepath.Clean(appPath)
	root, found := strings.CutSuffix(dir, string(filepath.Separator)+appPath)
	if !found || !filepath.IsLocal(appPath) || root == "" {
		return dir
	}
	return root
}
