package provider

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

type providerConfig struct {
	Kubernetes         kubernetesConfig   `tfsdk:"kubernetes"`
	Registries         []loginConfig      `tfsdk:"registries"`
	Repositories       []repositoryConfig `tfsdk:"repositories"`
	ValuesNamespace    string             `tfsdk:"values_namespace"`
	ChangeCause        string             `tfsdk:"change_cause"`
	HelmVersion        types.String       `tfsdk:"helm_version"`
	CacheDir           *string            `tfsdk:"cache_dir"`
	HelmPluginsDir     string             `tfsdk:"helm_plugins_dir"`
	AllowRemoteSchemas bool               `tfsdk:"allow_remote_schemas"`
	GitCryptKey        string             `tfsdk:"git_crypt_key"`
	SOPS               sopsConfig         `tfsdk:"sops"`
	ArgoCD             struct {
		Namespace             string   `tfsdk:"namespace"`
		ApplicationNamespaces []string `tfsdk:"application_namespaces"`
		Refresh               *bool    `tfsdk:"refresh"`
		ValuesServer          bool     `tfsdk:"values_server"`
		Preview               string   `tfsdk:"preview"`
		PreviewExcept         []string `tfsdk:"preview_except"`
		Timeout               int64    `tfsdk:"timeout"`
	} `tfsdk:"argocd"`
}

type kubernetesConfig struct {
	ConfigPath    string   `tfsdk:"config_path"`
	ConfigPaths   []string `tfsdk:"config_paths"`
	Context       string   `tfsdk:"config_context"`
	AuthInfo      string   `tfsdk:"config_context_auth_info"`
	Cluster       string   `tfsdk:"config_context_cluster"`
	Host          string   `tfsdk:"host"`
	Token         string   `tfsdk:"token"`
	Username      string   `tfsdk:"username"`
	Password      string   `tfsdk:"password"`
	ClientCert    string   `tfsdk:"client_certificate"`
	ClientKey     string   `tfsdk:"client_key"`
	CACerts       string   `tfsdk:"cluster_ca_certificate"`
	TLSServerName string   `tfsdk:"tls_server_name"`
	Insecure      *bool    `tfsdk:"insecure"`
	ProxyURL      string   `tfsdk:"proxy_url"`
	InCluster     bool     `tfsdk:"in_cluster"`
	Timeout       int64    `tfsdk:"timeout"`
	Exec          *struct {
		APIVersion string            `tfsdk:"api_version"`
		Command    string            `tfsdk:"command"`
		Args       []string          `tfsdk:"args"`
		Env        map[string]string `tfsdk:"env"`
	} `tfsdk:"exec"`
}

type loginConfig struct {
	URL             string `tfsdk:"url"`
	Username        string `tfsdk:"username"`
	Password        string `tfsdk:"password"`
	CACerts         string `tfsdk:"ca_certificate"`
	ClientCert      string `tfsdk:"client_certificate"`
	ClientKey       string `tfsdk:"client_key"`
	Insecure        bool   `tfsdk:"insecure"`
	PlainHTTP       bool   `tfsdk:"plain_http"`
	PassCredentials bool   `tfsdk:"pass_credentials"`
}

type repositoryConfig struct {
	loginConfig
	Name            string `tfsdk:"name"`
	SkipDigestCheck bool   `tfsdk:"skip_digest_check"`
	SSHPrivateKey   string `tfsdk:"ssh_private_key"`
	SSHKnownHosts   string `tfsdk:"ssh_known_hosts"`
}

type sopsConfig struct {
	AgeKey             string   `tfsdk:"age_key"`
	PGPKey             string   `tfsdk:"pgp_key"`
	PGPPassphrase      string   `tfsdk:"pgp_passphrase"`
	AWSAccessKeyID     string   `tfsdk:"aws_access_key_id"`
	AWSSecretAccessKey string   `tfsdk:"aws_secret_access_key"`
	AWSSessionToken    string   `tfsdk:"aws_session_token"`
	GCPCredentials     string   `tfsdk:"gcp_credentials"`
	GCPAccessToken     string   `tfsdk:"gcp_access_token"`
	AzureTenantID      string   `tfsdk:"azure_tenant_id"`
	AzureClientID      string   `tfsdk:"azure_client_id"`
	AzureClientSecret  string   `tfsdk:"azure_client_secret"`
	AzureVaultURLs     []string `tfsdk:"azure_vault_urls"`
	VaultToken         string   `tfsdk:"vault_token"`
	VaultAddresses     []string `tfsdk:"vault_addresses"`
	Timeout            int64    `tfsdk:"timeout"`
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }

func (k kubernetesConfig) cluster() (kube.Config, error) {
	if k.ConfigPath != "" {
		k.ConfigPaths = []string{k.ConfigPath}
	}
	return kube.Config{
		Paths: k.ConfigPaths, Context: k.Context, AuthInfo: k.AuthInfo, Cluster: k.Cluster,
		Host: k.Host, TLSServerName: k.TLSServerName, ProxyURL: k.ProxyURL, Insecure: k.Insecure,
		Username: k.Username, Password: k.Password, Token: k.Token, Exec: (*kube.Exec)(k.Exec),
		ClientCert: k.ClientCert, ClientKey: k.ClientKey, CACerts: k.CACerts,
		InCluster: k.InCluster, Timeout: seconds(k.Timeout),
	}.WithEnvironment()
}

func (c providerConfig) charts(userAgent string) fetch.Config {
	config := fetch.Config{
		CacheDir: *cmp.Or(c.CacheDir, new(fetch.DefaultCacheDir())), PluginsDir: c.HelmPluginsDir, DockerCredentials: true, UserAgent: userAgent,
	}
	add := func(url string, l repositoryConfig) {
		// The URL is empty while it is unknown.
		if l.URL != "" {
			config.Credentials = append(config.Credentials, fetch.Credential{URL: url, Name: l.Name, SkipDigestCheck: l.SkipDigestCheck, Auth: fetch.Auth{
				Username: l.Username, Password: l.Password, CAData: l.CACerts, CertData: l.ClientCert, KeyData: l.ClientKey,
				InsecureSkipVerify: l.Insecure, PlainHTTP: l.PlainHTTP, PassCredentials: l.PassCredentials,
				SSHPrivateKey: l.SSHPrivateKey, SSHKnownHosts: l.SSHKnownHosts,
			}})
		}
	}
	for _, l := range c.Repositories {
		add(fetch.CredentialURL(l.URL), l)
	}
	for _, l := range c.Registries {
		// Cloud providers output a registry as a bare host or with https://.
		add("oci://"+strings.TrimPrefix(strings.TrimPrefix(l.URL, "oci://"), "https://"), repositoryConfig{loginConfig: l})
	}
	return config
}

func (c providerConfig) keys() (decrypt.Config, error) {
	gitCryptKey, err := base64.StdEncoding.DecodeString(strings.TrimSpace(c.GitCryptKey))
	if err != nil {
		return decrypt.Config{}, errors.New("git_crypt_key is not base64. Use the output of `git-crypt export-key - | base64`")
	}
	s := c.SOPS
	return decrypt.Config{
		AgeKey: s.AgeKey, PGPKey: s.PGPKey, PGPPassphrase: s.PGPPassphrase,
		AWSAccessKeyID: s.AWSAccessKeyID, AWSSecretAccessKey: s.AWSSecretAccessKey, AWSSessionToken: s.AWSSessionToken,
		GCPCredentials: s.GCPCredentials, GCPAccessToken: s.GCPAccessToken,
		AzureTenantID: s.AzureTenantID, AzureClientID: s.AzureClientID, AzureClientSecret: s.AzureClientSecret, AzureVaultURLs: s.AzureVaultURLs,
		VaultToken: s.VaultToken, VaultAddresses: s.VaultAddresses,
		GitCryptKey: gitCryptKey, AmbientKeys: true, AmbientCloud: true, Timeout: seconds(s.Timeout),
	}, nil
}
