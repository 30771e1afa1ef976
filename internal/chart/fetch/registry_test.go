package fetch

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

var plainHTTP = Auth{PlainHTTP: true}

func TestReferences(t *testing.T) {
	server, c := newRegistry(t, chartserver.Options{}, "2.0.0+b"), newClient(Config{})
	web, first := server.URL+"/web", "@"+server.Digest("web", "1.0.0")
	for _, test := range []struct{ suffix, version, want string }{
		{"", "", "2.0.0+b"}, {":1.0.0", "", "1.0.0"}, {":1.0.0", "^1", "1.0.0"}, {":2.0.0+b", "", "2.0.0+b"}, {":2.0.0_b", "2.0.0+b", "2.0.0+b"},
		{first, "", "1.0.0"}, {first, "1.0.0", "1.0.0"}, {":1.0.0" + first, "", "1.0.0"},
	} {
		wantVersion(t, c, Ref{Chart: web + test.suffix, Version: test.version, Auth: plainHTTP}, test.want)
	}
	for _, test := range []struct{ suffix, version, want string }{
		{":1.0.0", "2.0.0", "does not match"}, {first, "3.0.0", "does not match"}, {":2.0.0_b" + first, "", "now has the digest"},
		{"", "3.0.0", "name and version"}, {"X", "", "lower case"}, {"@sha256:0", "", "not a valid OCI"}, {"/../web", "", "not a valid OCI"},
	} {
		_ = wantError(t, c, Ref{Chart: web + test.suffix, Version: test.version, Auth: plainHTTP}, test.want)
	}
	_ = wantError(t, c, Ref{Chart: web}, "plain_http")
}

func TestWhatHelmPushes(t *testing.T) {
	server, dir := newRegistry(t, chartserver.Options{}), t.TempDir()
	runHelm(t, "package", newChart(t, "db", "1.0.0+b"), "-d", dir)
	runHelm(t, "push", filepath.Join(dir, "db-1.0.0+b.tgz"), server.URL, "--plain-http")
	wantVersion(t, newClient(Config{}), Ref{Chart: "db", Repository: server.URL, Auth: plainHTTP}, "1.0.0+b")
}

func TestTagsInPages(t *testing.T) {
	server := newRegistry(t, intercept(chartserver.Options{}, "/tags/", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.RawQuery == "" {
			r.URL.RawQuery = "n=1"
		}
		return false
	}), "2.0.0", "3.0.0")
	wantVersion(t, newClient(Config{}), Ref{Chart: server.URL + "/web", Auth: plainHTTP}, "3.0.0")
	if n := server.Requests("/tags/"); n < 3 {
		t.Errorf("only %d pages", n)
	}
}

func TestOtherManifests(t *testing.T) {
	var server *chartserver.Registry
	server = newRegistry(t, intercept(chartserver.Options{}, "/manifests/", func(w http.ResponseWriter, r *http.Request) bool {
		text, ok := map[string]string{
			"image":       `{"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip"}]}`,
			"listed":      fmt.Sprintf(`{"manifests": [{"digest": %q}]}`, server.Digest("web", "1.0.0")),
			digestOf(nil): "{}",
		}[filepath.Base(r.URL.Path)]
		if ok {
			_, _ = io.WriteString(w, text)
		}
		return ok
	}))
	c := newClient(Config{})
	wantVersion(t, c, Ref{Chart: server.URL + "/web:listed", Auth: plainHTTP}, "1.0.0")
	_ = wantError(t, c, Ref{Chart: server.URL + "/web:image", Auth: plainHTTP}, "not a Helm chart")
	_ = wantError(t, c, Ref{Chart: server.URL + "/web@" + digestOf(nil), Auth: plainHTTP}, "not the expected")
}

func TestBearerTokens(t *testing.T) {
	options := private
	options.Token = true
	server, c := newRegistry(t, options), newClient(Config{})
	wantVersion(t, c, Ref{Chart: server.URL + "/web", Auth: login.or(plainHTTP)}, "1.0.0")
	wantRequests(t, &server.Server, "/token", 1)
	if err := wantError(t, c, Ref{Chart: server.URL + "/web", Auth: plainHTTP}, "401 Unauthorized"); !errors.Is(err, ErrUnauthorized) {
		t.Errorf("%v is not ErrUnauthorized", err)
	}
}

func TestAnIdentityTokenFollowsNoRedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was reached") }))
	defer other.Close()
	server := newRegistry(t, intercept(chartserver.Options{Token: true}, "/token", func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		return true
	}))
	_ = wantError(t, newClient(Config{}), Ref{Chart: server.URL + "/web", Auth: Auth{Password: canary, PlainHTTP: true}}, "redirected the login")
}

func TestDockerCredentials(t *testing.T) {
	server := newRegistry(t, private)
	ref := Ref{Chart: server.URL + "/web", Auth: plainHTTP}
	helpers := writeTree(t, tree{"docker-credential-test": "#!/bin/sh\necho '{\"Username\": \"user\", \"Secret\": \"" + canary + "\"}'\n"})
	t.Setenv("PATH", helpers+string(os.PathListSeparator)+os.Getenv("PATH"))
	stored := func(text string) string {
		return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, server.Host, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	for _, config := range []string{stored("user:" + canary), fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, server.Host), `{"credsStore": "test"}`} {
		t.Setenv("DOCKER_CONFIG", writeTree(t, tree{"config.json": config}))
		wantVersion(t, newClient(Config{DockerCredentials: true}), ref, "1.0.0")
		_ = wantError(t, newClient(Config{}), ref, "401 Unauthorized")
	}
	t.Setenv("DOCKER_CONFIG", writeTree(t, tree{"config.json": stored(canary)}))
	_ = wantError(t, newClient(Config{DockerCredentials: true}), ref, "config.json is malformed")
}

func TestAPublicChartNeedsNoDockerConfiguration(t *testing.T) {
	server := newRegistry(t, chartserver.Options{Token: true})
	// A folder in its place is unreadable even to root.
	for _, unreadable := range []tree{{"config.json/a": ""}, {"config.json": "{"}} {
		t.Setenv("DOCKER_CONFIG", writeTree(t, unreadable))
		wantVersion(t, newClient(Config{DockerCredentials: true}), Ref{Chart: server.URL + "/web", Auth: plainHTTP}, "1.0.0")
	}
}

func TestAManifestIsDownloadedOnce(t *testing.T) {
	var downloads atomic.Int32
	server := newRegistry(t, intercept(private, "/manifests/", func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			downloads.Add(1)
		}
		return false
	}))
	cached, uncached := Config{CacheDir: t.TempDir()}, newClient(Config{})
	for _, suffix := range []string{"", ":1.0.0", "@" + server.Digest("web", "1.0.0")} {
		ref := Ref{Chart: server.URL + "/web" + suffix, Auth: login.or(plainHTTP)}
		wantVersion(t, newClient(cached), ref, "1.0.0")
		wantVersion(t, uncached, ref, "1.0.0")
	}
	if n := downloads.Load(); n != 2 {
		t.Errorf("%d downloads, want one for the cache and one for the client without it", n)
	}
	_ = wantError(t, newClient(cached), Ref{Chart: server.URL + "/web@" + server.Digest("web", "1.0.0"), Auth: plainHTTP}, "401 Unauthorized")
}

func TestARegistryThatRefusesHEAD(t *testing.T) {
	var refuse atomic.Bool
	server := newRegistry(t, intercept(chartserver.Options{}, "/manifests/", func(w http.ResponseWriter, r *http.Request) bool {
		refused := refuse.Load() && r.Method == http.MethodHead
		if refused {
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		return refused
	}))
	refuse.Store(true)
	wantVersion(t, newClient(Config{}), Ref{Chart: server.URL + "/web", Auth: plainHTTP}, "1.0.0")
}
