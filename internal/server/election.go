package server

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/controller"
)

// standForElection delivers whenever this replica is the elected one, until ctx ends. A replica times the
// Lease from when it saw it change, on its own clock. After a clean stop another takes over at once.
func (s *server) standForElection(ctx context.Context, typed kube.Typed) {
	host, _ := os.Hostname()
	identity := host + "_" + rand.Text()[:8]
	var delivering sync.Mutex
	wait.UntilWithContext(logr.NewContextWithSlogLogger(ctx, s.Log), func(ctx context.Context) {
		ctx, end := context.WithCancel(ctx)
		defer end()
		t := &term{end: end, Interface: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: s.ValuesNamespace, Name: protocol.ServerName},
			Client:    typed, LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
		}}
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: t, LeaseDuration: renewDeadline * 3 / 2, RenewDeadline: renewDeadline, RetryPeriod: time.Second, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					delivering.Lock()
					defer delivering.Unlock()
					s.deliver(termContext{logr.NewContext(ctx, logr.Discard()), t}, typed)
				},
				OnStoppedLeading: func() {},
			},
		})
	}, time.Second)
}

// deliver runs the controller for one term, and keeps the Lease saying what this server covers and what is wrong with it.
func (s *server) deliver(ctx context.Context, typed kube.Typed) {
	self := protocol.Server{
		URL: s.url(), GitProjects: s.GitProjects, ApplicationNamespaces: append([]string{s.ArgoCDNamespace}, s.ApplicationNamespaces...),
		WatchSecrets: s.WatchSecrets, Redis: s.redis != nil, Settle: s.Settle, Version: s.Version, ValuesNamespace: s.ValuesNamespace,
		UnwatchedNamespaces: s.UnwatchedNamespaces,
	}
	m := newMonitor(s.Log, s.metrics)
	defer m.endTerm()
	var announced *protocol.Server
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		next := self
		next.Problem = m.firstProblem()
		if (announced == nil || announced.Problem != next.Problem) && m.wrote("lease", next.Announce(ctx, s.Cluster)) {
			s.Log.Info("announced itself")
			announced = &next
		}
	}, time.Second)
	scope := argocd.Scope{Namespace: s.ArgoCDNamespace, ApplicationNamespaces: s.ApplicationNamespaces, ValuesNamespace: s.ValuesNamespace, ServerURL: s.url()}
	event := newEvents(ctx, typed)
	go s.keepHistory(ctx, event)
	config := controller.Config{Cluster: s.Cluster, Server: self, Scope: scope, RedisKeyPrefix: s.Redis.KeyPrefix, Log: s.Log, Monitor: m, Event: event}
	if s.redis != nil {
		config.Redis = s.redis
	}
	controller.Run(ctx, config)
}
