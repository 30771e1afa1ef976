package gitrepo

import (
	"slices"
	"sync"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Argo CD looks up main and fetches the commit in separate requests, and
// remembers the answer for three minutes. So a commit
// outlives its replacement, within these bounds; the oldest goes first.
const (
	keepReplacedFor      = 10 * time.Minute
	maxReplacedPerObject = 16
	maxReplacedBytes     = 32 << 20
)

// Store holds the repositories. The zero value is empty and ready, and it is safe for concurrent use.
type Store struct {
	mu    sync.Mutex
	heads map[string]Head
	// replaced is ordered by age, the oldest first.
	replaced []*replacedCommit
}

// Head is one version of a ConfigMap. It has no Commit if it is not served.
type Head struct {
	Name, Version string
	Commit        *gitcommit.Commit
	Projects      []string
}

type replacedCommit struct {
	name   string
	commit *gitcommit.Commit
	// projects have had the grant ever since this commit was the head.
	projects []string
	expires  time.Time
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
	if next.Commit == nil {
		s.dropReplaced(next.Name)
		return false
	}
	if previous.Commit == nil {
		return true
	}
	changed := previous.Commit.ID != next.Commit.ID
	if changed {
		s.replaced = append(s.replaced, &replacedCommit{next.Name, previous.Commit, previous.Projects, time.Now().Add(keepReplacedFor)})
		s.trim(next.Name)
	}
	for _, old := range s.replaced {
		if old.name == next.Name {
			old.projects = grantedByBoth(old.projects, next.Projects)
		}
	}
	return changed
}

// Remove forgets an object and all its commits.
func (s *Store) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.heads, name)
	s.dropReplaced(name)
}

func (s *Store) dropReplaced(name string) {
	s.replaced = slices.DeleteFunc(s.replaced, func(old *replacedCommit) bool { return old.name == name })
}

// Open returns an object's repository, if the object is granted to project.
func (s *Store) Open(project, name string) (Repository, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.heads[name]
	if current.Commit == nil || !argocd.Grants(current.Projects, project) {
		return Repository{}, false
	}
	commits := []*gitcommit.Commit{current.Commit}
	for _, old := range s.replaced {
		if old.name == name && argocd.Grants(old.projects, project) && time.Now().Before(old.expires) {
			commits = append(commits, old.commit)
		}
	}
	return Repository{commits}, true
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

// trim restores the bounds after a commit of the object name was replaced.
func (s *Store) trim(name string) {
	now := time.Now()
	var size, ofObject int
	for i, old := range slices.Backward(s.replaced) {
		if old.name == name {
			ofObject++
		}
		if old.name == name && ofObject > maxReplacedPerObject {
			s.replaced[i] = nil
			continue
		}
		size += old.commit.Size()
		if size > maxReplacedBytes || now.After(old.expires) {
			s.replaced[i] = nil
		}
	}
	s.replaced = slices.DeleteFunc(s.replaced, func(old *replacedCommit) bool { return old == nil })
}

// grantedByBoth intersects two grants, either of which may hold the wildcard.
func grantedByBoth(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(project string) bool {
		return !argocd.Grants(a, project) || !argocd.Grants(b, project)
	})
}
