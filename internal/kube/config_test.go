package kube

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, nil)) }

func TestWaysToConnect(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	namespace := cluster.Namespace(t)
	token := cluster.Account(t, namespace, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}})
	host := cluster.Config.Host
	ca := string(cluster.Config.CAData)

	// Its current context has no rights.
	kubeconfig := filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"ca.pem": ca, "config": fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %q, certificate-authority: ca.pem}}]
users: [{name: good, user: {token: %s}}, {name: bad, user: {token: wrong}}]
contexts: [{name: good, context: {cluster: c, user: good}}, {name: bad, context: {cluster: c, user: bad}}]
current-context: bad`, host, token)}), "config")

	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tunnels.Add(1)
		server := testenv.Must(net.Dial("tcp", r.Host))(t)
		client, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		go func() { _, _ = io.Copy(client, server) }()
	}))
	defer proxy.Close()

	const connected = "does not exist"
	const printCredential = `printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"%s"}}' "$T"`
	exec := func(script string) *Exec {
		return &Exec{APIVersion: "client.authentication.k8s.io/v1", Command: "sh", Args: []string{"-c", script}, Env: map[string]string{"T": token}}
	}
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other cluster was reached") }))
	defer other.Close()
	foreign := map[string]string{
		"KUBE_HOST": other.URL, "KUBE_TOKEN": "foreign", "KUBE_INSECURE": "true", "KUBE_CONFIG_PATH": kubeconfig, "KUBE_CTX_AUTH_INFO": "bad",
	}
	for name, c := range map[string]struct {
		config Config
		env    map[string]string
		want   string
	}{
		"context":           {config: Config{Paths: []string{kubeconfig}, Context: "good"}, want: connected},
		"user":              {config: Config{Paths: []string{kubeconfig}, AuthInfo: "good"}, want: connected},
		"token over a file": {config: Config{Paths: []string{kubeconfig}, Token: token}, want: connected},
		"token":             {config: Config{Host: host, CACerts: ca, Token: token}, want: connected},
		"bare host":         {config: Config{Host: strings.TrimPrefix(host, "https://"), CACerts: ca, Token: token}, want: connected},
		"insecure":          {config: Config{Host: host, Insecure: new(true), Token: token}, want: connected},
		"client certificate": {
			config: Config{Host: host, CACerts: ca, ClientCert: string(cluster.Config.CertData), ClientKey: string(cluster.Config.KeyData)},
			want:   connected,
		},
		"proxy": {config: Config{Host: host, CACerts: ca, Token: token, ProxyURL: proxy.URL}, want: connected},
		"exec": {
			config: Config{Host: host, CACerts: ca, Exec: exec(printCredential)},
			want:   connected,
		},
		"variables":            {env: map[string]string{"KUBE_HOST": host, "KUBE_TOKEN": token, "KUBE_CLUSTER_CA_CERT_DATA": ca}, want: connected},
		"variables for a file": {env: map[string]string{"KUBE_CONFIG_PATHS": kubeconfig, "KUBE_CTX": "good"}, want: connected},
		"arguments win": {
			config: Config{Context: "good"},
			env:    map[string]string{"KUBE_CONFIG_PATH": kubeconfig, "KUBE_CTX": "bad"},
			want:   connected,
		},
		"a file beside another cluster's variables": {config: Config{Paths: []string{kubeconfig}, Context: "good"}, env: foreign, want: connected},
		"a context beside them":                     {config: Config{Context: "good"}, env: foreign, want: connected},
		"a host and a plugin beside them":           {config: Config{Host: host, CACerts: ca, Exec: exec(printCredential)}, env: foreign, want: connected},
		"a host does not get their login":           {config: Config{Host: host, CACerts: ca}, env: foreign, want: "system:anonymous"},
		"a host is not trusted for them":            {config: Config{Host: host, Token: token}, env: foreign, want: "unknown authority"},
		"a login does not go to their cluster":      {config: Config{Token: token}, env: foreign, want: "no cluster is configured"},
		"current context":                           {config: Config{Paths: []string{kubeconfig}}, want: "rejected the credentials"},
		"unknown context":                           {config: Config{Paths: []string{kubeconfig}, Context: "x"}, want: "context was not found"},
		"unknown authority":                         {config: Config{Host: host, Token: token}, want: "certificate signed by unknown authority"},
		"exec fails":                                {config: Config{Host: host, CACerts: ca, Exec: exec("exit 3")}, want: "exit code 3"},
		"a file with the context that a variable names": {
			config: Config{Paths: []string{kubeconfig}}, env: map[string]string{"KUBE_CTX": "good"}, want: "Set config_context",
		},
		"exec hangs": {
			// The command ends only with the test binary.
			config: Config{Host: host, CACerts: ca, Exec: exec("exec 2>&-; while kill -0 $PPID; do sleep 1; done"), Timeout: 50 * time.Millisecond},
			want:   "no answer within",
		},
		"missing file":           {config: Config{Paths: []string{kubeconfig + "x"}}, want: "no such file"},
		"empty file":             {config: Config{Paths: []string{os.DevNull}}, want: "selects no cluster"},
		"in-cluster outside one": {config: Config{InCluster: true}, want: "unable to load in-cluster configuration"},
		"no fallback": {
			config: Config{Token: token},
			env:    map[string]string{"KUBECONFIG": cluster.Kubeconfig, "KUBERNETES_MASTER": host},
			want:   "no cluster is configured",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			_, err := New(testenv.Must(c.config.WithEnvironment())(t)).Get(t.Context(), ID{ConfigMap, namespace, "x"})
			testenv.Contains(t, fmt.Sprint(err), c.want)
			if errors.Is(err, ErrNotFound) != (c.want == connected) {
				t.Errorf("got %v", err)
			}
		})
	}
	if tunnels.Load() == 0 {
		t.Error("the proxy was not used")
	}
}

func TestKubeconfigMayAppearLater(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	dir := t.TempDir()
	client := New(Config{Paths: []string{filepath.Join(dir, "config")}})
	if _, err := client.Capabilities(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
	testenv.Check(t, os.Symlink(testenv.Must(filepath.Abs(cluster.Kubeconfig))(t), filepath.Join(dir, "config")))
	caps := testenv.Must(client.Capabilities(t.Context()))(t)
	testenv.Contains(t, caps.Version+" "+strings.Join(caps.APIVersions, " "), "v1.", " apps/v1 ", " apps/v1/Deployment ")
}
