//go:build argocd

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
	certutil "k8s.io/client-go/util/cert"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// TestArgoCDRedis needs Redis alone. The server proves that it got there by deleting the render of an Application that does not exist.
func TestArgoCDRedis(t *testing.T) {
	ports := testenv.Must(testenv.FreePorts(3))(t)
	plain, secure, sentinel := ports[0], ports[1], ports[2]
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Check(t, err)
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{
		"tls.crt": string(certificate), "tls.key": string(key), "auth": "first\n", "user": "second\n", "sentinel": "third\n",
		"redis.conf": fmt.Sprintf("bind 127.0.0.1\nport %d\ntls-port %d\ndir %s\ntls-cert-file tls.crt\ntls-key-file tls.key\ntls-auth-clients no\n"+
			"requirepass first\nuser helmbridge on >second ~mfst|* ~helmbridge|* +scan +del +get +set +select\n", plain, secure, dir),
		"sentinel.conf": fmt.Sprintf("bind 127.0.0.1\nport %d\ndir %s\nrequirepass third\n"+
			"sentinel monitor argocd 127.0.0.1 %d 1\nsentinel auth-pass argocd first\n", sentinel, dir, plain),
	})
	in := func(name string) string { return filepath.Join(dir, name) }
	t.Cleanup(testenv.Must(testenv.StartProcess(in("redis.log"), nil, "redis-server", in("redis.conf")))(t).Stop)
	t.Cleanup(testenv.Must(testenv.StartProcess(in("sentinel.log"), nil, "redis-server", in("sentinel.conf"), "--sentinel"))(t).Stop)
	address := func(port int) string { return fmt.Sprint("127.0.0.1:", port) }
	client := redis.NewClient(&redis.Options{Addr: address(plain), Password: "first", DB: 3})
	defer client.Close()

	cluster := testenv.SharedCluster(t)
	for name, flags := range map[string][]string{
		"TLS":  {"--redis", address(secure), "--redis-password-file", in("auth"), "--redis-use-tls", "--redis-ca-certificate", in("tls.crt")},
		"user": {"--redis", address(plain), "--redis-username", "helmbridge", "--redis-password-file", in("user")},
		"Sentinel": {
			"--sentinel", address(sentinel), "--sentinelmaster", "argocd", "--sentinel-password-file", in("sentinel"), "--redis-password-file", in("auth"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			const render = "mfst|annotation:app.kubernetes.io/instance|gone|1.0.0|default|1|1.8.3.gz"
			testenv.Eventually(t, "Redis takes a render", func() bool { return client.Set(t.Context(), render, "old", 0).Err() == nil })
			s := newServed(t, cluster, cluster.Namespace(t), "")
			s.Command = append(append(s.Command, "--redisdb=3"), flags...)
			s.start()
			testenv.Eventually(t, "the render is deleted", func() bool {
				count, err := client.Exists(t.Context(), render).Result()
				return err == nil && count == 0
			})
		})
	}
}
