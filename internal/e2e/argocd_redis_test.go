//go:build argocd

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	certutil "k8s.io/client-go/util/cert"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// startRedis runs a Redis with these lines of configuration until the test ends, and returns its address.
func startRedis(t *testing.T, config string, flags ...string) string {
	port := testenv.Must(testenv.FreePorts(1))(t)[0]
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"redis.conf": fmt.Sprintf("bind 127.0.0.1\nport %d\ndir %s\n%s\n", port, dir, config)})
	command := append([]string{"redis-server", filepath.Join(dir, "redis.conf")}, flags...)
	t.Cleanup(testenv.Must(testenv.StartProcess(filepath.Join(dir, "log"), nil, command...))(t).Stop)
	return fmt.Sprint("127.0.0.1:", port)
}

// TestArgoCDRedis needs Redis alone. The server proves that it got there by deleting the renders of an Application that does not exist.
func TestArgoCDRedis(t *testing.T) {
	ports := testenv.Must(testenv.FreePorts(2))(t)
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Check(t, err)
	dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key), "auth": "first\n", "user": "second\n", "sentinel": "third\n",
	})
	plain := startRedis(t, fmt.Sprintf("tls-port %d\ntls-cert-file %[2]s/tls.crt\ntls-key-file %[2]s/tls.key\ntls-auth-clients no\n"+
		"requirepass first\nuser helmbridge on >second ~mfst|* ~git-refs|* ~helmbridge|* +scan +del +get +set +select", ports[0], dir))
	monitor := "sentinel monitor argocd " + strings.Replace(plain, ":", " ", 1) + " 1"
	sentinel := startRedis(t, "requirepass third\n"+monitor+"\nsentinel auth-pass argocd first", "--sentinel")
	open := startRedis(t, "")
	sharded := startRedis(t, fmt.Sprintf("cluster-enabled yes\ncluster-port %d", ports[1]))
	shard := redis.NewClient(&redis.Options{Addr: sharded})
	defer shard.Close()
	testenv.Eventually(t, "one shard has all slots", func() bool { return shard.Do(t.Context(), "cluster", "addslotsrange", 0, 16383).Err() == nil })
	addresses := strings.NewReplacer("PLAIN", plain, "SECURE", fmt.Sprint("127.0.0.1:", ports[0]),
		"SENTINEL", sentinel, "OPEN", open, "SHARDED", sharded, "DIR", dir)

	cluster := testenv.SharedCluster(t)
	// settings are those of argocd-cmd-params-cm, secret is the content of the Secret argocd-redis, and values are the chart's under sidecar.
	for name, c := range map[string]struct {
		settings, secret, values, flags string
		address, prefix                 string
		database                        int
	}{
		"Argo CD's own": {settings: "redis.server: 'PLAIN', redis.db: ''", secret: "auth: first"},
		"externalRedis": {
			settings: "redis.server: 'PLAIN', redis.db: '3'", secret: "redis-username: helmbridge, redis-password: second, auth: old", database: 3,
		},
		"the operator":       {secret: "admin.password: first", flags: "--redis=PLAIN"},
		"keys of one's own":  {settings: "redis.server: 'PLAIN'", secret: "u: helmbridge, p: second", values: "redisUsernameKey: u, redisSecretKey: p"},
		"no Secret":          {settings: "redis.server: 'OPEN', redis.db: none", address: open},
		"cluster mode":       {settings: "redis.server: 'SHARDED'", address: sharded},
		"a prefix":           {settings: "redis.server: 'OPEN', redis.key.prefix: 'a|[b]*:'", address: open, prefix: "a|[b]*:"},
		"the chart's prefix": {settings: "redis.server: 'OPEN', redis.key.prefix: other", values: "redisKeyPrefix: 'dev:'", address: open, prefix: "dev:"},
		"Sentinel": {
			settings: "redis.server: 'OPEN', redis.sentinel.hosts: 'SENTINEL, SENTINEL', redis.sentinel.master: argocd",
			secret:   "redis-password: first, redis-sentinel-password: third",
		},
		"flags win":     {settings: "redis.sentinel.hosts: 'OPEN', redis.db: '3'", secret: "auth: first", flags: "--redis=PLAIN --redisdb=0"},
		"TLS by flags":  {flags: "--redis=SECURE --redis-password-file=DIR/auth --redis-use-tls --redis-ca-certificate=DIR/tls.crt"},
		"user by flags": {flags: "--redis=PLAIN --redis-username=helmbridge --redis-password-file=DIR/user"},
		"Sentinel by flags": {
			flags: "--sentinel=SENTINEL --sentinelmaster=argocd --sentinel-password-file=DIR/sentinel --redis-password-file=DIR/auth",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options := &redis.Options{Addr: c.address, DB: c.database}
			if c.address == "" {
				options.Addr, options.Password = plain, "first"
			}
			client := redis.NewClient(options)
			defer client.Close()
			var renders []string
			for _, revision := range []string{"1.0.0", "2.0.0"} {
				render := c.prefix + "mfst|annotation:app.kubernetes.io/instance|gone|" + revision + "|default|1|1.8.3.gz"
				testenv.Eventually(t, "Redis takes a render", func() bool { return client.Set(t.Context(), render, "old", 0).Err() == nil })
				renders = append(renders, render)
			}

			namespace := cluster.Namespace(t)
			cluster.Applications(t, namespace)
			cluster.Submit(t, namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {"+addresses.Replace(c.settings)+"}}")
			if c.secret != "" {
				cluster.Submit(t, namespace, "{apiVersion: v1, kind: Secret, metadata: {name: argocd-redis}, stringData: {"+c.secret+"}}")
			}
			server := testenv.NewServer(t, cluster, testenv.ServerOptions{
				ArgoCDNamespace: namespace, ValuesNamespace: cluster.Namespace(t), Values: "sidecar: {enabled: true, " + c.values + "}",
			})
			server.Command = append(server.Command, strings.Fields(addresses.Replace(c.flags))...)
			testenv.Check(t, server.Start(t.Context(), testenv.ServerWatches))
			for _, render := range renders {
				testenv.Eventually(t, "the render is deleted", func() bool {
					count, err := client.Exists(t.Context(), render).Result()
					return err == nil && count == 0
				})
			}
		})
	}
}
