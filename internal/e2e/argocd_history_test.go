//go:build argocd

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestArgoCDHistory(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{{"rollback", (*argoScenario).rollBackInArgoCD}})
}

// rollBackInArgoCD asks each of two new replicas for a commit that neither it nor Argo CD has at hand.
func (s *argoScenario) rollBackInArgoCD() {
	s.terraform.Apply(tagged("past", "0"))
	s.Submit(s.t, "", argoApplication("past", s.readingByGit("past")))
	s.has("0", "past")
	s.terraform.Apply(tagged("past", "1", untilSynced))
	s.terraform.Apply(tagged("past", "2", untilSynced))
	s.apps.Merge("past", "spec: {syncPolicy: null}")
	entries, _ := testenv.Field(s.apps.Get("past"), "status.history").([]any)

	balancer := s.startService()
	for i, replica := range []*testenv.Server{s.startReplica(), s.startReplica()} {
		balancer.route(replica)
		testenv.Check(s.t, s.EmptyCaches(s.t.Context()))
		entry, _ := entries[i].(map[string]any)
		// This is the operation that Argo CD's API makes of a rollback.
		sync := map[string]any{"revisions": entry["revisions"], "sources": entry["sources"], "syncStrategy": map[string]any{"apply": map[string]any{}}}
		s.syncByHand("past", string(testenv.Must(json.Marshal(sync))(s.t)))
		s.await("past", fmt.Sprint("is back at ", i), func() bool { return s.live("past").Data["tag"] == fmt.Sprint(i) && s.is("past", "OutOfSync") })
		revisions, _ := entry["revisions"].([]any)
		testenv.Contains(s.t, testenv.Must(s.helmbridge("history", "configmap/past"))(s.t), fmt.Sprint("commit ", revisions[1]))
	}
}
