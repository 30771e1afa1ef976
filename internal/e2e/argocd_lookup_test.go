//go:build argocd

package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// betweenLookups publishes a change after a sync has looked up the commit for its chart, and before it does so for its record.
func (s *argoScenario) betweenLookups() {
	balancer := s.startService()
	leader := s.startReplica()
	balancer.route(leader)
	announce := func(object, values string) {
		s.edit(object, values)
		s.seen()
	}

	s.edit("again", "{tag: first, hooks: []}")
	s.Submit(s.t, "", argoApplication("again", strings.Replace(s.readingByGit("again"), "syncOptions:",
		"retry: {limit: -1, refresh: true, backoff: {duration: 2s, maxDuration: 2s}}, syncOptions:", 1)))
	s.has("first", "again")
	s.edit("again", "{tag: broken, hooks: [], refusedLabel: x}")
	hold := s.holdSecondLookup(balancer, "again", "Retrying operation")
	hold(func() { announce("again", "{tag: fixed, hooks: []}") })
	s.has("fixed", "again")
	s.delivered()

	s.edit("rolled", "{tag: first, hooks: [pre-upgrade]}")
	s.Submit(s.t, "", stagedSet("rolled", "rolled", "rolled", s.readingByGit("rolled"), rollingSync))
	s.has("first", "rolled-staging", "rolled-prod")
	hold = s.holdSecondLookup(balancer, "rolled-staging", "")
	s.edit("rolled", "{tag: second, hooks: [pre-upgrade]}")
	hold(func() { announce("rolled", "{tag: third, hooks: [pre-upgrade]}") })
	s.hasWithHook("third", "rolled-staging", "rolled-prod")
	s.delivered()

	// In a failover a replica serves the commit, but none watches the sync.
	follower := s.startReplica()
	balancer.route(follower)
	// With an old hook to delete first, the sync would apply nothing of its first lookup.
	err := s.Client.CoreV1().ConfigMaps("default").Delete(s.t.Context(), "rolled-staging-pre-upgrade", metav1.DeleteOptions{})
	if !apierrors.IsNotFound(err) {
		testenv.Check(s.t, err)
	}
	hold = s.holdSecondLookup(balancer, "rolled-staging", "")
	s.edit("rolled", "{tag: fourth, hooks: [pre-upgrade]}")
	hold(func() {
		leader.Kill()
		before := follower.Head(s.t.Context(), "default", "rolled")
		s.edit("rolled", "{tag: fifth, hooks: [pre-upgrade]}")
		testenv.Eventually(s.t, "the follower serves the change", func() bool { return follower.Head(s.t.Context(), "default", "rolled") != before })
	})
	s.hasWithHook("fifth", "rolled-staging", "rolled-prod")
}

// hasWithHook asks the watch for the hook, which a rollout that repeats its sync deletes.
func (s *argoScenario) hasWithHook(tag string, apps ...string) {
	s.t.Helper()
	for _, app := range apps {
		s.await(app, "has run its hook with "+tag, func() bool { return s.workloads.gotAt(app+"-pre-upgrade", tag) >= 0 })
		s.has(tag, app)
	}
}

// holdSecondLookup counts the lookups while the Application runs a sync whose message has the prefix.
// hold waits for the second, and lets it through after the write.
func (s *argoScenario) holdSecondLookup(balancer *service, app, prefix string) (hold func(write func())) {
	var lookups atomic.Int64
	release := make(chan struct{})
	balancer.intercept.Store(new(func(r *http.Request) {
		live := s.apps.Get(app)
		message, _ := testenv.Field(live, "status.operationState.message").(string)
		running := testenv.Field(live, "status.operationState.phase") == "Running" && strings.HasPrefix(message, prefix)
		if running && strings.HasSuffix(r.URL.Path, "/info/refs") && lookups.Add(1) == 2 {
			<-release
		}
	}))
	return func(write func()) {
		defer close(release)
		defer balancer.intercept.Store(nil)
		s.await(app, "looks up the commit again", func() bool { return lookups.Load() >= 2 })
		write()
	}
}
