package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
)

func commitOf(values string) *gitcommit.Commit {
	return gitcommit.New(map[string][]byte{"values.yaml": []byte(values)})
}

var versions atomic.Int64

func nextVersion() string { return fmt.Sprint(versions.Add(1)) }

// advertise publishes a commit for the project shop.
func advertise(s *Store, name, values string) *gitcommit.Commit {
	commit := commitOf(values)
	s.Put(Head{name, nextVersion(), commit, []string{"shop"}})
	return commit
}

// A request reads the API server, and so can be ahead of the watch.
func TestALateWatchTakesNothingBack(t *testing.T) {
	var s Store
	late := Head{"infra", nextVersion(), commitOf("old"), []string{"shop"}}
	current := advertise(&s, "infra", "new")
	s.Put(late)
	if repository, _ := s.Open("shop", "infra"); repository.Head != current {
		t.Error("the head went back")
	}
}

func FuzzUploadPack(f *testing.F) {
	commit := commitOf("a: 1")
	f.Add([]byte("0032want " + commit.ID + "\n000cdeepen 100000009done\n"))
	f.Add([]byte("0014command=ls-refs\n0001000csymrefs\n0000"))
	f.Fuzz(func(t *testing.T, request []byte) {
		var answer bytes.Buffer
		err := Repository{commit, func(string) (*gitcommit.Commit, error) { return nil, nil }}.UploadPack(&answer, request)
		refused := errors.Is(err, ErrBadRequest) || errors.Is(err, ErrUnknownCommit)
		if err != nil && (!refused || answer.Len() > 0) {
			t.Errorf("%v, after %q", err, answer.Bytes())
		}
		if bytes.Contains(answer.Bytes(), []byte("PACK")) && !bytes.Contains(bytes.ToLower(request), []byte(commit.ID)) {
			t.Error("a pack came without a request for the commit")
		}
	})
}
