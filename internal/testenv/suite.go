package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A test binary shares one cluster and one installation, each made when first needed.
var (
	suiteDir      string
	started       *Cluster
	sharedCluster = sync.OnceValues(func() (c *Cluster, err error) {
		started, err = StartCluster()
		return started, err
	})
	sharedInstallation = sync.OnceValues(func() (*Installation, error) { return Install(suiteDir) })
)

// Main runs a package's tests away from the user's home, keys and clusters, with env
// added to the environment, and cleans up.
func Main(m *testing.M, env map[string]string) int {
	var err error
	if suiteDir, err = os.MkdirTemp("", "helmbridge-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(suiteDir)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"KUBE", "SOPS_", "VAULT_", "XDG_", "GNUPG", "DOCKER_", "HELM_", "TF_", "HELMBRIDGE_NAMESPACE", "HELMBRIDGE_CACHE_DIR"} {
			if strings.HasPrefix(name, prefix) {
				os.Unsetenv(name)
			}
		}
	}
	os.Setenv("HOME", filepath.Join(suiteDir, "home"))
	for name, value := range env {
		os.Setenv(name, value)
	}
	defer func() {
		if started != nil {
			started.Stop()
		}
	}()
	return m.Run()
}

// NeedsTools skips a test under -short, which is for the quick tests that need no cluster and no installed program.
func NeedsTools(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a cluster or an installed program")
	}
}

// SharedCluster returns the cluster of this test binary, whose TestMain calls Main.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	NeedsTools(t)
	return Must(sharedCluster())(t)
}

// SharedInstallation returns the provider built for this test binary.
func SharedInstallation(t testing.TB) *Installation {
	t.Helper()
	NeedsTools(t)
	return Must(sharedInstallation())(t)
}

// Must ends the test on an error: Must(os.ReadFile(name))(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return v
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFiles writes files, named by relative paths, below dir, and returns dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

// Encrypted returns the path of a key or a file that sops or git-crypt made.
func Encrypted(name string) string { return filepath.Join(Root(), "internal/decrypt/testdata", name) }

// ReadEncrypted returns the content of such a file.
func ReadEncrypted(t testing.TB, name string) string {
	t.Helper()
	return string(Must(os.ReadFile(Encrypted(name)))(t))
}

// Contains fails the test unless text has each part, whatever the line wrapping.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(Unwrap(text), Unwrap(part)) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

// Unwrap joins the lines that Terraform wrapped.
func Unwrap(text string) string { return strings.Join(strings.Fields(text), " ") }
