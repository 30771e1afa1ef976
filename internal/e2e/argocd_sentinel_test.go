//go:build argocd

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestArgoCDSentinel(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{{"failover", (*argoScenario).failover}})
}

// useSentinel gives Redis a replica, which it returns, and a Sentinel. The server hears of them from Argo CD's settings alone.
func (s *argoScenario) useSentinel() *redis.Client {
	master := strings.Replace(s.Redis, ":", " ", 1)
	address := startRedis(s.t, fmt.Sprintf("replicaof %s\nmasterauth %[2]s\nrequirepass %[2]s", master, testenv.RedisPassword))
	replica := redis.NewClient(&redis.Options{Addr: address, Password: testenv.RedisPassword})
	s.t.Cleanup(func() { _ = replica.Close() })
	testenv.Eventually(s.t, "the replica follows", func() bool {
		return strings.Contains(replica.Info(s.t.Context(), "replication").Val(), "master_link_status:up")
	})
	// A replica is promoted only if it lost its master less than ten of these periods earlier.
	sentinel := startRedis(s.t, fmt.Sprintf("sentinel monitor argocd %s 1\nsentinel auth-pass argocd %s\nsentinel down-after-milliseconds argocd 10000",
		master, testenv.RedisPassword), "--sentinel")
	testenv.Check(s.t, s.UseSentinel(s.t.Context(), sentinel, "argocd"))
	settings := fmt.Appendf(nil, `{"data": {"redis.sentinel.hosts": %q, "redis.sentinel.master": "argocd"}}`, sentinel)
	testenv.Must(s.Client.CoreV1().ConfigMaps("argocd").Patch(s.t.Context(), "argocd-cmd-params-cm", types.MergePatchType, settings, metav1.PatchOptions{}))(s.t)
	testenv.Eventually(s.t, "the server has started anew", func() bool { return strings.Count(s.server.Log(), testenv.ServerWatches) > 1 })
	return replica
}

// failover promotes a replica that has missed one rotation, while another is under way.
func (s *argoScenario) failover() {
	replica := s.useSentinel()
	secrets := func(before, during string, more ...string) string {
		return strings.Replace(rotated("before", before, more...), `"s"`, `"before"`, 1) + rotated("during", during, more...)
	}
	s.terraform.Apply(secrets("0", "0"))
	for _, name := range []string{"before", "during"} {
		s.Submit(s.t, "", argoApplication(name, argoSpec("default", "source: "+pluginSource(s.classicChart(), "- secret: {name: "+name+"}", ""), syncAuto)))
	}
	s.has("0", "before", "during")
	s.delivered()
	ctx := s.t.Context()
	var keys []string
	testenv.Eventually(s.t, "the replica has the render", func() bool {
		keys = replica.Keys(ctx, "mfst|*|before|*").Val()
		return len(keys) > 0
	})
	testenv.Check(s.t, replica.ConfigSet(ctx, "masterauth", "wrong").Err())
	testenv.Check(s.t, replica.ClientKillByFilter(ctx, "TYPE", "master").Err())
	stale := testenv.Must(replica.Get(ctx, keys[0]).Result())(s.t)
	s.terraform.Apply(secrets("1", "0", untilSynced))
	if replica.Get(ctx, keys[0]).Val() != stale {
		s.t.Fatal("the replica did not miss the rotation")
	}

	s.StopComponent(testenv.ArgoCDRedis)
	s.terraform.Apply(secrets("1", "1", untilSynced))
	s.hasNow("1", "before", "during")
	testenv.Contains(s.t, replica.Info(ctx, "replication").Val(), "role:master")
	testenv.Eventually(s.t, "the render of the old value is gone", func() bool {
		render, err := replica.Get(ctx, keys[0]).Result()
		return errors.Is(err, redis.Nil) || err == nil && render != stale
	})
	s.has("1", "before", "during")
}
