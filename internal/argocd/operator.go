package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// The sidecar's environment belongs to the operator: what an author sets arrives with a prefix.
const (
	EnvNamespace       = "HELMBRIDGE_NAMESPACE"
	EnvVaultAddresses  = "HELMBRIDGE_VAULT_ADDRESSES"
	EnvAzureVaultURLs  = "HELMBRIDGE_AZURE_VAULT_URLS"
	envKeysDir         = "HELMBRIDGE_KEYS_DIR"
	envCloudProjects   = "HELMBRIDGE_CLOUD_PROJECTS"
	envRepositories    = "HELMBRIDGE_REPOSITORIES_FILE"
	envSourceOverrides = "HELMBRIDGE_ALLOW_SOURCE_OVERRIDES"
	envRemoteSchemas   = "HELMBRIDGE_ALLOW_REMOTE_SCHEMAS"
)

// EnvList reads a comma-separated variable.
func EnvList(name string) []string { return splitList(os.Getenv(name)) }

func envFlag(name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(name), "false"))
	if err != nil {
		return false, fmt.Errorf("the sidecar's %s must be true or false", name)
	}
	return on, nil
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
		AmbientCloud:   grants(EnvList(envCloudProjects), project),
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
		URL, Username, Password, CA, Cert, Key string
		PlainHTTP, PassCredentials             bool
		Projects                               []string
	}
	// The parser's message could quote a password to any tenant.
	if yaml.UnmarshalStrict(text, &entries) != nil {
		return nil, errors.New("the sidecar's repositories file must be a YAML list with the keys url, projects, username, password, ca, cert, key, plainHTTP and passCredentials")
	}
	var credentials []fetch.Credential
	for _, e := range entries {
		if grants(e.Projects, project) {
			credentials = append(credentials, fetch.Credential{URL: e.URL, Auth: fetch.Auth{
				Username: e.Username, Password: e.Password, CAData: e.CA, CertData: e.Cert, KeyData: e.Key,
				PlainHTTP: e.PlainHTTP, PassCredentials: e.PassCredentials,
			}})
		}
	}
	return credentials, nil
}
