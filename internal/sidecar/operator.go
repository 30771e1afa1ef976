package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
)

// The sidecar's environment belongs to the operator: what an author sets arrives with a prefix.
const (
	EnvNamespace       = "HELMBRIDGE_NAMESPACE"
	EnvVaultAddresses  = "HELMBRIDGE_VAULT_ADDRESSES"
	EnvAzureVaultURLs  = "HELMBRIDGE_AZURE_VAULT_URLS"
	EnvHelmVersion     = "HELMBRIDGE_HELM_VERSION"
	envRenderTimeout   = "HELMBRIDGE_RENDER_TIMEOUT"
	envKeysDir         = "HELMBRIDGE_KEYS_DIR"
	envCloudProjects   = "HELMBRIDGE_CLOUD_PROJECTS"
	envRepositories    = "HELMBRIDGE_REPOSITORIES_FILE"
	envSourceOverrides = "HELMBRIDGE_ALLOW_SOURCE_OVERRIDES"
	envRemoteSchemas   = "HELMBRIDGE_ALLOW_REMOTE_SCHEMAS"
)

// EnvList reads a comma-separated variable.
func EnvList(name string) []string { return argocd.SplitList(os.Getenv(name)) }

func envFlag(name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(name), "false"))
	if err != nil {
		return false, fmt.Errorf("the sidecar's %s must be true or false", name)
	}
	return on, nil
}

// DefaultHelmVersion is the version for a render that names none. It is zero if the variable is not set.
func DefaultHelmVersion() (chart.HelmVersion, error) {
	text := os.Getenv(EnvHelmVersion)
	if text == "" {
		return 0, nil
	}
	version, err := chart.ParseHelmVersion(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", EnvHelmVersion, err)
	}
	return version, nil
}

func renderTimeout() (time.Duration, error) {
	text := cmp.Or(os.Getenv(envRenderTimeout), render.ArgoCDTimeout.String())
	// Argo CD's own time-outs are written both ways.
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("the sidecar's %s must be a duration such as 110s", envRenderTimeout)
	}
	return timeout, nil
}

func sidecarCluster() kube.Config {
	paths := filepath.SplitList(os.Getenv("KUBECONFIG"))
	return kube.Config{Paths: paths, InCluster: len(paths) == 0}
}

// projectKeys loads one project's keys, and never those of sops' usual environment.
func projectKeys(project string) (decrypt.Config, error) {
	dir := cmp.Or(os.Getenv(envKeysDir), "/etc/helmbridge/keys")
	var failed error
	read := func(suffix string) []byte {
		key, err := os.ReadFile(filepath.Join(dir, project+suffix))
		if !errors.Is(err, fs.ErrNotExist) {
			failed = cmp.Or(failed, err)
		}
		return key
	}
	config := decrypt.Config{
		AgeKey:         string(read(".age")),
		PGPKey:         string(read(".pgp")),
		GitCryptKey:    read(".git-crypt"),
		VaultToken:     strings.TrimSpace(string(read(".vault-token"))),
		VaultAddresses: EnvList(EnvVaultAddresses),
		AzureVaultURLs: EnvList(EnvAzureVaultURLs),
		AmbientCloud:   argocd.Grants(EnvList(envCloudProjects), project),
	}
	return config, failed
}

// projectCredentials loads the logins with which a project may fetch dependencies.
func projectCredentials(project string) ([]fetch.Credential, error) {
	text, err := os.ReadFile(cmp.Or(os.Getenv(envRepositories), "/etc/helmbridge/repositories/repositories.yaml"))
	if errors.Is(err, fs.ErrNotExist) && os.Getenv(envRepositories) == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []struct {
		Name, URL, Username, Password, CA, Cert, Key string
		PlainHTTP, PassCredentials, SkipDigestCheck  bool
		Projects                                     []string
	}
	// The parser's message could quote a password to any tenant.
	if yaml.UnmarshalStrict(text, &entries) != nil {
		return nil, errors.New("the sidecar's repositories file must be a YAML list " +
			"with the keys url, name, projects, username, password, ca, cert, key, plainHTTP, passCredentials and skipDigestCheck")
	}
	var credentials []fetch.Credential
	for _, e := range entries {
		if argocd.Grants(e.Projects, project) {
			credentials = append(credentials, fetch.Credential{URL: e.URL, Name: e.Name, SkipDigestCheck: e.SkipDigestCheck, Auth: fetch.Auth{
				Username: e.Username, Password: e.Password, CAData: e.CA, CertData: e.Cert, KeyData: e.Key,
				PlainHTTP: e.PlainHTTP, PassCredentials: e.PassCredentials,
			}})
		}
	}
	return credentials, nil
}
