package server

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// settingsInterval is the time between two reads of Argo CD's settings.
const settingsInterval = 5 * time.Second

// followArgoCD stands for election with the flags and Argo CD's settings, and starts anew whenever those change.
func (s *server) followArgoCD(ctx context.Context, typed kube.Typed) {
	m := newMonitor(s.Log, s.metrics)
	target := kube.ConfigMap.In(s.ArgoCDNamespace)
	target.Name = "argocd-cmd-params-cm"
	var settings map[string]string
	var current Config
	stop := func() {}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		var params corev1.ConfigMap
		err := s.Cluster.Read(ctx, target, &params)
		if err == nil || errors.Is(err, kube.ErrNotFound) {
			settings, err = params.Data, nil
		}
		m.report("reading "+target.Name, err)
		// An account that may not read them goes by its flags.
		if err != nil && !errors.Is(err, kube.ErrForbidden) {
			return
		}
		next, err := s.withNamespaces(ctx, settings["application.namespaces"])
		m.report("checking its access to Applications", err)
		next.Redis = s.Redis.withSettings(settings)
		if err == nil && !reflect.DeepEqual(next, current) {
			stop()
			current, stop = next, s.startCandidate(ctx, typed, next)
		}
	}, settingsInterval)
	stop()
}

func (s *server) startCandidate(ctx context.Context, typed kube.Typed, config Config) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	candidate := &server{Config: config, metrics: s.metrics, redis: config.Redis.client()}
	var running sync.WaitGroup
	running.Go(func() { candidate.standForElection(ctx, typed) })
	return func() {
		cancel()
		running.Wait()
		if candidate.redis != nil {
			_ = candidate.redis.Close()
		}
	}
}

// withNamespaces adds each entry of Argo CD's own list to the namespaces that are watched, or to those that cannot be.
func (c Config) withNamespaces(ctx context.Context, list string) (Config, error) {
	c.ApplicationNamespaces = slices.Clone(c.ApplicationNamespaces)
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if entry == "" || entry == c.ArgoCDNamespace || slices.Contains(c.ApplicationNamespaces, entry) {
			continue
		}
		if kube.CheckNamespacePattern(entry) != nil {
			c.UnwatchedNamespaces = append(c.UnwatchedNamespaces, entry)
			continue
		}
		alone := argocd.Scope{Namespace: entry, ApplicationNamespaces: []string{entry}}
		switch allowed, err := c.Cluster.May(ctx, alone.Targets()[0], "list", "watch", "patch"); {
		case err != nil && !errors.Is(err, kube.ErrForbidden):
			return c, err
		case allowed:
			c.ApplicationNamespaces = append(c.ApplicationNamespaces, entry)
		default:
			c.UnwatchedNamespaces = append(c.UnwatchedNamespaces, entry)
		}
	}
	return c, nil
}
