package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func TestProcessesShareTheCache(t *testing.T) {
	t.Parallel()
	var faults injector
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{IndexSize: 1 << 20, Wrap: faults.wrap}, demoChart))(t)
	defer repo.Close()
	binary, cache := testenv.SharedInstallation(t).Binary, t.TempDir()
	sources := filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"s.yaml": "- inline: {database: {password: abc}}"}), "s.yaml")
	render := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), binary, "render", "shop", "--repo", repo.URL, "--sources", sources)
		cmd.Env = []string{"HOME=" + t.TempDir(), "HELMBRIDGE_CACHE_DIR=" + cache}
		return cmd
	}
	together := func() (downloads int) {
		before := repo.Requests(".tgz")
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				if output, err := render().CombinedOutput(); err != nil || !strings.Contains(string(output), "DATABASE_PASSWORD: YWJj") {
					t.Errorf("%v:\n%s", err, output)
				}
			})
		}
		wg.Wait()
		return repo.Requests(".tgz") - before
	}

	// One is killed with the index stored and the archive under way.
	downloading := make(chan struct{})
	faults.set(func(next http.Handler, w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			close(downloading)
			stall(next, w, r)
		}
		next.ServeHTTP(w, r)
	})
	victim := render()
	testenv.Check(t, victim.Start())
	<-downloading
	faults.set(nil)
	testenv.Check(t, victim.Process.Kill())
	_ = victim.Wait()

	if cold, warm := together(), together(); cold == 0 || warm != 0 {
		t.Errorf("%d downloads with a cold cache, %d with a warm one", cold, warm)
	}
	testenv.Check(t, filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Truncate(path, 100)
	}))
	if damaged, healed := together(), together(); damaged == 0 || healed != 0 {
		t.Errorf("%d downloads with a damaged cache, %d after that", damaged, healed)
	}
}
