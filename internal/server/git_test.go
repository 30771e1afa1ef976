package server

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/server/gitrepo"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const testPassword = "open-sesame"

// gitServer is the HTTP side alone, over a store that the test fills.
type gitServer struct {
	t            *testing.T
	url          string
	passwordFile string
	store        gitrepo.Store
	ready        atomic.Bool
	version      atomic.Int64
	// earlier holds each published commit, by its name and id.
	earlier sync.Map
	// protocol is the version that git speaks.
	protocol string
}

func newGitServer(t *testing.T) *gitServer {
	t.Parallel()
	s := &gitServer{t: t, protocol: "2"}
	s.passwordFile = filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"password": testPassword + "\n"}), "password")
	s.ready.Store(true)
	config := Config{GitProjects: []string{"shop", "blog"}, PasswordFile: s.passwordFile, Log: slog.New(slog.DiscardHandler)}
	server := httptest.NewUnstartedServer(nil)
	server.Config = newHTTPServer(config, s.ready.Load, s.open, newMetrics())
	server.Start()
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *gitServer) open(_ context.Context, project, name string) (gitrepo.Repository, bool) {
	repository, granted := s.store.Open(project, name)
	repository.Earlier = func(id string) (*gitcommit.Commit, error) {
		kept, _ := s.earlier.Load(name + id)
		commit, _ := kept.(*gitcommit.Commit)
		return commit, nil
	}
	return repository, granted
}

func eachProtocol(t *testing.T, test func(t *testing.T, s *gitServer)) {
	t.Parallel()
	for _, protocol := range []string{"0", "1", "2"} {
		t.Run("protocol "+protocol, func(t *testing.T) {
			s := newGitServer(t)
			s.protocol = protocol
			test(t, s)
		})
	}
}

// publish returns the id of the new commit.
func (s *gitServer) publish(name, values string, projects ...string) string {
	commit := gitcommit.New(map[string][]byte{"values.yaml": []byte(values)})
	s.earlier.Store(name+commit.ID, commit)
	s.store.Put(gitrepo.Head{Name: name, Version: fmt.Sprint(s.version.Add(1)), Commit: commit, Projects: projects})
	return commit.ID
}

func (s *gitServer) remote(repository string) string {
	return strings.Replace(s.url, "://", "://anyone:"+testPassword+"@", 1) + "/" + repository + ".git"
}

func (s *gitServer) run(dir string, args ...string) (string, error) {
	options := []string{
		"-C", dir,
		"-c", "protocol.version=" + s.protocol,
		"-c", "transfer.fsckObjects=true",
		"-c", "user.name=test",
		"-c", "user.email=test@example.org",
	}
	testenv.NeedsTools(s.t)
	cmd := exec.CommandContext(s.t.Context(), "git", append(options, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (s *gitServer) git(dir string, args ...string) string {
	s.t.Helper()
	output, err := s.run(dir, args...)
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return output
}

func (s *gitServer) gitFails(dir, cause string, args ...string) {
	s.t.Helper()
	output, err := s.run(dir, args...)
	if err == nil {
		s.t.Fatalf("git %s succeeded:\n%s", args, output)
	}
	testenv.Contains(s.t, output, cause)
}

func (s *gitServer) clone(repository string, options ...string) string {
	s.t.Helper()
	dir := s.t.TempDir()
	s.git(dir, append([]string{"clone", s.remote(repository), "."}, options...)...)
	return dir
}

func (s *gitServer) emptyRepository() string {
	dir := s.t.TempDir()
	s.git(dir, "init")
	return dir
}

func TestCloneHasEachKeysBytes(t *testing.T) {
	noise := make([]byte, 900<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	files := map[string][]byte{"values.yaml": []byte("a: 1\r\n$Id$"), "twin": []byte("a: 1\r\n$Id$"), "empty": {}, "keystore.p12": noise, "-rf": {0}}
	eachProtocol(t, func(t *testing.T, s *gitServer) {
		data := map[string][]byte{".git": []byte("x"), ".gitattributes": []byte("* ident eol=crlf"), ".gitmodules": []byte("[broken")}
		for name, content := range files {
			data[name] = content
		}
		commit := gitcommit.New(data)
		s.store.Put(gitrepo.Head{Name: "infra", Commit: commit, Projects: []string{"shop"}})
		dir := s.clone("shop/infra")
		for name, want := range files {
			if !bytes.Equal(testenv.Must(os.ReadFile(filepath.Join(dir, name)))(t), want) {
				t.Errorf("%s differs", name)
			}
		}
		if got := s.git(dir, "rev-parse", "HEAD", "--abbrev-ref", "HEAD"); got != commit.ID+"\nmain" {
			t.Errorf("HEAD is %s, not %s on main", got, commit.ID)
		}
		if got := strings.Fields(s.git(dir, "ls-files")); len(got) != len(files) {
			t.Errorf("the files are %s", got)
		}
		s.git(dir, "fsck", "--strict")
	})
}

func TestFetchFollowsChanges(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *gitServer) {
		s.publish("infra", "v: 0", "shop")
		full := s.clone("shop/infra")
		shallow := s.clone("shop/infra", "--depth=1")
		// Argo CD's checkouts collect commits, which Git then offers over several rounds.
		for i := range 60 {
			s.git(full, "commit", "--allow-empty", "-m", fmt.Sprint(i))
		}
		for _, values := range []string{"v: 1", "v: 2", "v: 1"} {
			s.publish("infra", values, "shop")
			s.git(full, "fetch", "origin", "--tags", "--force", "--prune")
			s.git(shallow, "fetch", "origin", "--depth=1", "--force", "--prune")
			for _, dir := range []string{full, shallow} {
				if got := s.git(dir, "show", "origin/main:values.yaml"); got != values {
					t.Errorf("fetched %q, not %q", got, values)
				}
			}
		}
	})
}

func TestReplacedCommitIsFetchedByID(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *gitServer) {
		old := s.publish("infra", "v: old", "shop")
		testenv.Contains(t, s.git(".", "ls-remote", "--symref", s.remote("shop/infra")), "ref: refs/heads/main HEAD", old+" refs/heads/main")
		s.publish("infra", "v: new", "shop")
		for _, options := range [][]string{nil, {"--depth=1"}} {
			dir := s.emptyRepository()
			s.git(dir, append([]string{"fetch", s.remote("shop/infra"), old}, options...)...)
			testenv.Contains(t, s.git(dir, "show", "FETCH_HEAD:values.yaml"), "v: old")
		}
		s.publish("infra", "v: new", "blog")
		s.gitFails(s.emptyRepository(), `is not granted to the project "shop"`, "fetch", s.remote("shop/infra"), old)
	})
}

func TestAnotherRepositorysObjectsAreRefused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *gitServer) {
		s.publish("mine", "v: mine", "shop")
		s.publish("theirs", "v: theirs", "blog")
		ids := s.git(s.clone("blog/theirs"), "rev-parse", "HEAD", "HEAD^{tree}", "HEAD:values.yaml")
		for id := range strings.FieldsSeq(ids) {
			s.gitFails(s.emptyRepository(), "helmbridge does not have the commit "+id, "fetch", s.remote("shop/mine"), id)
		}
	})
}

func TestPushIsRefused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *gitServer) {
		id := s.publish("infra", "v: 1", "shop")
		dir := s.clone("shop/infra")
		s.git(dir, "commit", "--allow-empty", "-m", "mine")
		s.gitFails(dir, "helmbridge is read-only", "push", "origin", "main")
		testenv.Contains(t, s.git(dir, "ls-remote", "origin", "main"), id)
	})
}

func TestObjectWithoutKeysIsAnEmptyTree(t *testing.T) {
	s := newGitServer(t)
	s.store.Put(gitrepo.Head{Name: "infra", Commit: gitcommit.New(nil), Projects: []string{"*"}})
	if files := s.git(s.clone("shop/infra"), "ls-tree", "main"); files != "" {
		t.Errorf("the files are %s", files)
	}
}
