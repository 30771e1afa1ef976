package kube

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mitchellh/go-homedir"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // registers auth-provider: oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ErrNotConfigured is the error of every request when Config names no cluster.
var ErrNotConfigured = errors.New("no cluster is configured")

// Config says how to reach a cluster. Set fields override the kubeconfig files.
type Config struct {
	Paths                          []string
	Context, AuthInfo, Cluster     string
	Host, TLSServerName, ProxyURL  string
	Username, Password, Token      string
	ClientCert, ClientKey, CACerts string
	Insecure                       *bool
	Exec                           *Exec
	// InCluster uses the pod's service account instead of all the above.
	InCluster bool
	// Timeout bounds one attempt of a request; zero means 30 s.
	Timeout time.Duration

	// unreadContext is KUBE_CTX, where the Config names a kubeconfig and so leaves it unread.
	unreadContext string
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion, Command string
	Args                []string
	Env                 map[string]string
}

// WithEnvironment fills unset fields from the KUBE_* variables of hashicorp/helm. Those may be meant for
// another cluster, so a Config that names a cluster or a login takes neither from them.
func (c Config) WithEnvironment() (Config, error) {
	c.ProxyURL = cmp.Or(c.ProxyURL, os.Getenv("KUBE_PROXY_URL"))
	if c.named() || c.hasLogin() {
		c.unreadContext = os.Getenv("KUBE_CTX")
		return c, nil
	}
	c.Paths = filepath.SplitList(cmp.Or(os.Getenv("KUBE_CONFIG_PATH"), os.Getenv("KUBE_CONFIG_PATHS")))
	// A context names both, and needs only the file that defines it.
	if c.Context+c.AuthInfo+c.Cluster != "" {
		return c, nil
	}
	for name, field := range map[string]*string{
		"KUBE_CTX": &c.Context, "KUBE_CTX_AUTH_INFO": &c.AuthInfo, "KUBE_CTX_CLUSTER": &c.Cluster,
		"KUBE_HOST": &c.Host, "KUBE_TLS_SERVER_NAME": &c.TLSServerName,
		"KUBE_USER": &c.Username, "KUBE_PASSWORD": &c.Password, "KUBE_TOKEN": &c.Token,
		"KUBE_CLIENT_CERT_DATA": &c.ClientCert, "KUBE_CLIENT_KEY_DATA": &c.ClientKey, "KUBE_CLUSTER_CA_CERT_DATA": &c.CACerts,
	} {
		*field = cmp.Or(*field, os.Getenv(name))
	}
	if text := os.Getenv("KUBE_INSECURE"); text != "" && c.Insecure == nil {
		insecure, err := strconv.ParseBool(text)
		if err != nil {
			return c, errors.New("KUBE_INSECURE must be true or false")
		}
		c.Insecure = &insecure
	}
	return c, nil
}

func (c Config) hasLogin() bool {
	return c.Token+c.Username+c.Password+c.ClientCert+c.ClientKey != "" || c.Exec != nil
}

// UserPaths returns the kubeconfig files that kubectl would read. If KUBECONFIG
// names only missing ones, they are kept, so that using them fails.
func UserPaths() []string {
	named := clientcmd.NewDefaultClientConfigLoadingRules().Precedence
	found := slices.DeleteFunc(slices.Clone(named), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	if len(found) == 0 && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" {
		return named
	}
	return found
}

// blank reports whether nothing at all was said of a cluster. A context or a token alone is a mistake.
func (c Config) blank() bool {
	return reflect.DeepEqual(c, Config{Paths: c.Paths[:0:0], Timeout: c.Timeout})
}

func (c Config) timeout() time.Duration { return cmp.Or(c.Timeout, 30*time.Second) }

func (c Config) named() bool { return c.InCluster || c.Host != "" || len(c.Paths) > 0 }

// rest avoids client-go's deferred loader, which falls back to localhost and to the pod's own cluster.
func (c Config) rest() (*rest.Config, error) {
	if !c.named() {
		return nil, ErrNotConfigured
	}
	if c.InCluster {
		return rest.InClusterConfig()
	}
	rules := &clientcmd.ClientConfigLoadingRules{}
	for _, path := range c.Paths {
		path, err := homedir.Expand(path)
		if err == nil {
			// The loader passes over a missing file in silence.
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		rules.Precedence = append(rules.Precedence, path)
	}
	files, err := rules.Load()
	if err != nil {
		return nil, err
	}
	// The variable may be meant for this file or for another provider, and a guess could write to the wrong cluster.
	if c.Context == "" && files.Contexts[c.unreadContext] != nil && c.unreadContext != files.CurrentContext {
		return nil, fmt.Errorf("the current context is %q, but KUBE_CTX is %q. Set config_context to the one that you mean", files.CurrentContext, c.unreadContext)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*files, c.Context, c.overrides(), rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("the kubeconfig %s selects no cluster; name a context", strings.Join(c.Paths, ", "))
	}
	if err != nil {
		return nil, err
	}
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	config.AuthConfigPersister = tolerantPersister{config.AuthConfigPersister}
	return config, nil
}

// tolerantPersister writes renewed OIDC tokens to the kubeconfig as kubectl does, because the issuer may
// have revoked the old refresh token. Where the file cannot be written, this process still has the new ones.
type tolerantPersister struct {
	file rest.AuthProviderConfigPersister
}

func (p tolerantPersister) Persist(tokens map[string]string) error {
	_ = p.file.Persist(tokens)
	return nil
}

func (c Config) overrides() *clientcmd.ConfigOverrides {
	o := &clientcmd.ConfigOverrides{
		Context: clientcmdapi.Context{AuthInfo: c.AuthInfo, Cluster: c.Cluster},
		ClusterInfo: clientcmdapi.Cluster{
			Server:                   c.Host,
			TLSServerName:            c.TLSServerName,
			ProxyURL:                 c.ProxyURL,
			InsecureSkipTLSVerify:    c.Insecure != nil && *c.Insecure,
			CertificateAuthorityData: pem(c.CACerts),
		},
		AuthInfo: clientcmdapi.AuthInfo{
			Username: c.Username, Password: c.Password, Token: c.Token,
			ClientCertificateData: pem(c.ClientCert), ClientKeyData: pem(c.ClientKey),
		},
	}
	// GKE and others output a bare address, to which client-go would speak plain HTTP.
	if c.Host != "" && !strings.Contains(c.Host, "://") {
		o.ClusterInfo.Server = "https://" + c.Host
	}
	if c.Exec != nil {
		exec := &clientcmdapi.ExecConfig{
			APIVersion: c.Exec.APIVersion, Command: c.Exec.Command, Args: c.Exec.Args,
			InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}
		for _, name := range slices.Sorted(maps.Keys(c.Exec.Env)) {
			exec.Env = append(exec.Env, clientcmdapi.ExecEnvVar{Name: name, Value: c.Exec.Env[name]})
		}
		o.AuthInfo.Exec = exec
	}
	return o
}

// pem gives nil for no text, since an empty slice would override the kubeconfig's.
func pem(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}
