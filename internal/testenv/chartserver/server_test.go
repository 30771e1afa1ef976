package chartserver_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func showChart(t *testing.T, args ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	testenv.NeedsTools(t)
	command := exec.CommandContext(t.Context(), "helm", append([]string{"show", "chart"}, args...)...)
	command.Env = append(os.Environ(), "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home, "DOCKER_CONFIG="+home)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestHelmReadsTheServers(t *testing.T) {
	web := filepath.Dir(write(t, "Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"))
	options := chartserver.Options{Username: "user", Password: "secret", ClientCert: true, IndexSize: 300_000}
	repository, err := chartserver.NewRepository(options, web)
	if err != nil {
		t.Fatal(err)
	}
	defer repository.Close()
	options.Token = true
	registry, err := chartserver.NewRegistry(options, web)
	if err != nil {
		t.Fatal(err)
	}
	defer registry.Close()

	if index, err := repository.Index(); err != nil || len(index) < 300_000 || len(index) > 305_000 {
		t.Errorf("the index has %d bytes, %v", len(index), err)
	}
	for name, test := range map[string]struct {
		server  *chartserver.Server
		publish func(path, version string) error
		chart   []string
		archive string
	}{
		"repository": {&repository.Server, repository.Publish, []string{"web", "--repo", repository.URL}, ".tgz"},
		"registry":   {&registry.Server, registry.Publish, []string{registry.URL + "/web"}, "/blobs/"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := test.publish(web, "1.1.0+build"); err != nil {
				t.Fatal(err)
			}
			args := append(test.chart, "--username", "user", "--ca-file", write(t, "ca", test.server.CA),
				"--cert-file", write(t, "cert", test.server.ClientCert), "--key-file", write(t, "key", test.server.ClientKey))
			if output, err := showChart(t, append(args, "--password", "wrong")...); err == nil || !strings.Contains(output, "401") {
				t.Errorf("with a wrong password: %v: %s", err, output)
			}
			if n := test.server.Requests(test.archive); n != 0 {
				t.Errorf("%d downloads before the login", n)
			}
			if output, err := showChart(t, append(args, "--password", "secret")...); err != nil || !strings.Contains(output, "version: 1.1.0+build") {
				t.Errorf("%v: %s", err, output)
			}
			if test.server.Requests(test.archive) == 0 {
				t.Error("the download was not counted")
			}
		})
	}
}

func TestABadChartIsAnError(t *testing.T) {
	if _, err := chartserver.NewRepository(chartserver.Options{}, t.TempDir()); err == nil {
		t.Error("a repository took an empty folder")
	}
	if _, err := chartserver.NewRegistry(chartserver.Options{}, t.TempDir()); err == nil {
		t.Error("a registry took an empty folder")
	}
}
