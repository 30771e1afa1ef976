package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
)

func commitOf(values string) *gitcommit.Commit {
	return gitcommit.New(map[string][]byte{"values.yaml": []byte(values)})
}

func offers(s *Store, project, name string, commit *gitcommit.Commit) bool {
	repository, _ := s.Open(project, name)
	return slices.Contains(repository.commits, commit)
}

var versions atomic.Int64

func nextVersion() string { return fmt.Sprint(versions.Add(1)) }

// advertise publishes a commit for the project shop.
func advertise(s *Store, name, values string) *gitcommit.Commit {
	commit := commitOf(values)
	s.Put(Head{name, nextVersion(), commit, []string{"shop"}})
	return commit
}

func TestReplacedCommitExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Store
		old := advertise(&s, "infra", "old")
		time.Sleep(time.Hour)
		current := advertise(&s, "infra", "new")
		time.Sleep(keepReplacedFor - time.Second)
		if !offers(&s, "shop", "infra", old) {
			t.Error("the commit went early")
		}
		time.Sleep(2 * time.Second)
		if offers(&s, "shop", "infra", old) || !offers(&s, "shop", "infra", current) {
			t.Error("the replaced commit stayed, or the current one went")
		}
	})
}

// A request reads the API server, and so can be ahead of the watch.
func TestALateWatchTakesNothingBack(t *testing.T) {
	var s Store
	late := Head{"infra", nextVersion(), commitOf("old"), []string{"shop"}}
	current := advertise(&s, "infra", "new")
	s.Put(late)
	if repository, _ := s.Open("shop", "infra"); repository.Head() != current {
		t.Error("the head went back")
	}
}

func TestReplacedCommitsAreBounded(t *testing.T) {
	var s Store
	quiet := advertise(&s, "quiet", "old")
	advertise(&s, "quiet", "new")
	for i := range 100 {
		advertise(&s, "busy", fmt.Sprint(i))
	}
	if busy, _ := s.Open("shop", "busy"); len(busy.commits) != 1+maxReplacedPerObject || !offers(&s, "shop", "quiet", quiet) {
		t.Errorf("the busy object has %d commits, or pushed out another's", len(busy.commits))
	}
	large := string(make([]byte, 1<<20))
	for i := range 40 {
		advertise(&s, fmt.Sprint(i), large)
		advertise(&s, fmt.Sprint(i), "small")
	}
	size := 0
	for _, old := range s.replaced {
		size += old.commit.Size()
	}
	if size > maxReplacedBytes || size < maxReplacedBytes-2<<20 {
		t.Errorf("%d bytes are kept", size)
	}
}

// A project can fetch a commit exactly if it has had the grant ever since that commit was published.
func TestReplacedCommitsFollowTheGrant(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	grants := [][]string{{"a"}, {"b"}, {"a", "b"}, {"*"}, nil}
	for range 200 {
		var s Store
		var commits []*gitcommit.Commit
		firstVisible := map[string]int{"a": 0, "b": 0, "c": 0}
		for i := range 8 {
			grant := grants[random.IntN(len(grants))]
			commits = append(commits, commitOf(fmt.Sprint(i)))
			if grant == nil {
				s.Remove("infra")
			} else {
				s.Put(Head{"infra", nextVersion(), commits[i], grant})
			}
			for project := range firstVisible {
				if !argocd.Grants(grant, project) {
					firstVisible[project] = i + 1
				}
				for j, commit := range commits {
					if want := j >= firstVisible[project]; offers(&s, project, "infra", commit) != want {
						t.Fatalf("after write %d, project %s should get commit %d: %t", i, project, j, want)
					}
				}
			}
		}
	}
}

func FuzzUploadPack(f *testing.F) {
	commit := commitOf("a: 1")
	f.Add(false, []byte("0032want "+commit.ID+"\n000cdeepen 100000009done\n"))
	f.Add(true, []byte("0012command=fetch\n00010032want "+commit.ID+"\n0009done\n0000"))
	f.Add(true, []byte("0014command=ls-refs\n0001000csymrefs\n0000"))
	f.Fuzz(func(t *testing.T, v2 bool, request []byte) {
		header := ""
		if v2 {
			header = "version=2"
		}
		var answer bytes.Buffer
		err := Repository{[]*gitcommit.Commit{commit}}.UploadPack(&answer, header, request)
		refused := errors.Is(err, ErrBadRequest) || errors.Is(err, ErrUnknownCommit)
		if err != nil && (!refused || answer.Len() > 0) {
			t.Errorf("%v, after %q", err, answer.Bytes())
		}
		if bytes.Contains(answer.Bytes(), []byte("PACK")) && !bytes.Contains(bytes.ToLower(request), []byte(commit.ID)) {
			t.Error("a pack came without a request for the commit")
		}
	})
}
