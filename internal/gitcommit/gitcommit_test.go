package gitcommit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// A new id for the same content would sync every Application after an upgrade.
func TestIDNeverChanges(t *testing.T) {
	const released = "5ad626ade8338417168e91d99f903989f436ca92"
	if id := New(map[string][]byte{"values.yaml": []byte("replicas: 2\n")}).ID; id != released {
		t.Errorf("the id is %s", id)
	}
}

func TestIDIsWhatGitComputes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for keys := range 8 {
		dir := t.TempDir()
		data := map[string][]byte{}
		for range keys {
			key := fmt.Sprintf("%c%c%d", "aB_-."[random.IntN(5)], "aB_-"[random.IntN(4)], random.IntN(20))
			data[key] = []byte([]string{"", "a\r\nb", "\x00\xff", "a: 1\n"}[random.IntN(4)])
			if err := os.WriteFile(filepath.Join(dir, key), data[key], 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git(t, dir, "init")
		git(t, dir, "add", ".")
		git(t, dir, "commit", "--allow-empty", "-m", "Published values")
		if want := git(t, dir, "rev-parse", "HEAD"); New(data).ID != want {
			t.Errorf("%q has the id %s, and Git gives %s", data, New(data).ID, want)
		}
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	testenv.NeedsTools(t)
	cmd := exec.Command("git", append([]string{"-C", dir}, args...)...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.Env = append(cmd.Env, role+"_NAME=helmbridge", role+"_EMAIL=helmbridge@helmbridge.invalid", role+"_DATE=2000-01-01T00:00:00Z")
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestNamesThatAreLeftOut(t *testing.T) {
	leftOut := []string{".GIT", ".argocd-source-shop.yaml", ".argocd-source.yaml", ".git", ".git.", ".gitattributes", ".gitmodules", ".lfsconfig"}
	data := map[string][]byte{"git": nil, ".gitignore": nil, "a.git": nil}
	without := New(data)
	for _, key := range leftOut {
		data[key] = []byte("x")
	}
	with := New(data)
	if !slices.Equal(with.LeftOut, leftOut) || with.ID != without.ID {
		t.Errorf("left out %q; the id went from %s to %s", with.LeftOut, without.ID, with.ID)
	}
}
