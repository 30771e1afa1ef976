//go:build argocd

package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// betweenLookups publishes a change after a sync has looked up the commit for its chart, and before it does so for its record.
func (s *argoScenario) betweenLookups() {
	balancer := s.startService()
	balancer.route(s.startReplica())

	s.edit("again", "{tag: first, hooks: []}")
	s.Submit(s.t, "", argoApplication("again", strings.Replace(s.readingByGit("again"), "syncOptions:",
		"retry: {limit: -1, refresh: true, backoff: {duration: 2s, maxDuration: 2s}}, syncOptions:", 1)))
	s.has("first", "again")
	s.edit("again", "{tag: broken, hooks: [], refusedLabel: x}")
	hold := s.holdSecondLookup(balancer, "again", "Retrying operation")
	hold(func() { s.edit("again", "{tag: fixed, hooks: []}") })
	s.has("fixed", "again")
	s.delivered()

	s.edit("rolled", "{tag: first, hooks: [pre-upgrade]}")
	s.Submit(s.t, "", stagedSet("rolled", "rolled", "rolled", s.readingByGit("rolled"), rollingSync))
	s.has("first", "rolled-staging", "rolled-prod")
	hold = s.holdSecondLookup(balancer, "rolled-staging", "")
	s.edit("rolled", "{tag: second, hooks: [pre-upgrade]}")
	hold(func() { s.edit("rolled", "{tag: third, hooks: [pre-upgrade]}") })
	for _, app := range []string{"rolled-staging", "rolled-prod"} {
		s.await(app, "has run its hook with the change", func() bool { return s.live(app + "-pre-upgrade").Data["tag"] == "third" })
		s.has("third", app)
	}
}

// holdSecondLookup counts the lookups while the Application runs a sync whose message has the prefix.
// hold waits for the second, and lets it through once the server has seen the write.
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
		s.seen()
	}
}
