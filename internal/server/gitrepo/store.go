package gitrepo

import (
	"sync"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Store holds the present commit of each repository. The zero value is empty and ready, and it is safe for concurrent use.
type Store struct {
	mu    sync.Mutex
	heads map[string]Head
}

// Head is one version of a ConfigMap. It has no Commit if it is not served.
type Head struct {
	Name, Version string
	Commit        *gitcommit.Commit
	Projects      []string
}

// Put takes a version of a ConfigMap, unless it knows a later one. It reports whether that brought a new commit.
func (s *Store) Put(next Head) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, known := s.heads[next.Name]
	if known && !kube.Newer(next.Version, previous.Version) {
		return false
	}
	if s.heads == nil {
		s.heads = map[string]Head{}
	}
	s.heads[next.Name] = next
	return next.Commit != nil && (previous.Commit == nil || previous.Commit.ID != next.Commit.ID)
}

// Remove forgets an object.
func (s *Store) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.heads, name)
}

// Open returns an object's repository, if the object is granted to project.
func (s *Store) Open(project, name string) (Repository, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.heads[name]
	if current.Commit == nil || !argocd.Grants(current.Projects, project) {
		return Repository{}, false
	}
	return Repository{Head: current.Commit}, true
}

// Len is the number of repositories.
func (s *Store) Len() int { return s.sum(func(*gitcommit.Commit) int { return 1 }) }

// KeysLeftOut is the number of their keys that have no file.
func (s *Store) KeysLeftOut() int {
	return s.sum(func(c *gitcommit.Commit) int { return len(c.LeftOut) })
}

func (s *Store) sum(count func(*gitcommit.Commit) int) (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, head := range s.heads {
		if head.Commit != nil {
			total += count(head.Commit)
		}
	}
	return total
}
