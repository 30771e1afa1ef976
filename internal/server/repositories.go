package server

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/history"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/gitrepo"
)

// confirmTimeout is how long a request waits for the API server, before it is served from what this replica last knew.
const confirmTimeout = 2 * time.Second

// watchRepositories keeps the store current, so that it also has the commits that another replica has offered.
func (s *server) watchRepositories(ctx context.Context) {
	m := newMonitor(s.Log, s.metrics)
	target := kube.ConfigMap.In(s.ValuesNamespace)
	listed := kube.Informer[gitrepo.Head]{
		Target: target,
		Summarize: func(raw json.RawMessage, _ bool) gitrepo.Head {
			o, _ := kube.ConfigMap.ParseObject(raw)
			return s.head(o)
		},
		Put:    s.publish,
		Remove: func(head gitrepo.Head) { s.store.Remove(head.Name) },
		Report: func(err error) { m.Watching(target, err) },
	}.Start(ctx, s.Cluster)
	if listed {
		s.ready.Store(true)
		s.Log.Info("ready", "repositories", s.store.Len())
	}
}

// open reads a ConfigMap before it is served. A replica whose watch lags would
// otherwise refuse a commit that another has offered, or take an Application back to an older one.
func (s *server) open(ctx context.Context, project, name string) (gitrepo.Repository, bool) {
	id := kube.ID{Kind: kube.ConfigMap, Namespace: s.ValuesNamespace, Name: name}
	briefly, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	if o, err := s.Cluster.Get(briefly, id); errors.Is(err, kube.ErrNotFound) {
		s.store.Remove(name)
	} else if err == nil {
		s.publish(s.head(o))
	}
	repository, granted := s.store.Open(project, name)
	repository.Earlier = func(commit string) (*gitcommit.Commit, error) {
		return history.Commit(ctx, s.Cluster, id, project, commit)
	}
	return repository, granted
}

// head has no commit for a ConfigMap that is not served.
func (s *server) head(o *kube.Object) gitrepo.Head {
	if o == nil {
		return gitrepo.Head{}
	}
	head := gitrepo.Head{Name: o.Name, Version: o.ResourceVersion, Projects: argocd.Projects(o)}
	served := slices.ContainsFunc(head.Projects, func(project string) bool { return argocd.Grants(s.GitProjects, project) }) ||
		slices.ContainsFunc(s.GitProjects, func(project string) bool { return argocd.Grants(head.Projects, project) })
	if served && !o.Terminating && o.Name != protocol.ServerName {
		head.Commit = gitcommit.New(o.Data)
	}
	return head
}

func (s *server) publish(head gitrepo.Head) {
	if s.store.Put(head) && len(head.Commit.LeftOut) > 0 {
		s.Log.Warn("left out keys that Git or Argo CD would refuse or take for instructions", "configMap", head.Name, "keys", head.Commit.LeftOut)
	}
}
