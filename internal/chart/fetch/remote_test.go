package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func TestVersions(t *testing.T) {
	t.Chdir(writeTree(t, tree{"web/Chart.yaml": chartYAML("web", "9.9.9")}))
	eachKind(t, func(t *testing.T, start func(chartserver.Options, ...string) remoteServer) {
		server, c := start(chartserver.Options{}, "1.9.0", "1.10.0+build", "2.0.0", "3.0.0-rc.1"), newClient(Config{})
		ref := server.web(Auth{})
		for asked, want := range map[string]string{"": "2.0.0", "1.9.0": "1.9.0", "^1": "1.10.0+build", "1.10.0+build": "1.10.0+build"} {
			ref.Version = asked
			wantVersion(t, c, ref, want)
		}
		ref.Version = ""
		ref.Devel = true
		got := wantVersion(t, c, ref, "3.0.0-rc.1")
		if want := digestOf(pack(t, newChart(t, "web", "3.0.0-rc.1")).Data); got.Digest != want {
			t.Errorf("digest %s, want %s", got.Digest, want)
		}
		ref.Version = "^4"
		_ = wantError(t, c, ref, "newest: 3.0.0-rc.1, 2.0.0")
	})
}

func TestDirectURL(t *testing.T) {
	address := newRepository(t, chartserver.Options{}).ArchiveURL("web", "1.0.0")
	wantVersion(t, newClient(Config{}), Ref{Chart: address}, "1.0.0")
	_ = wantError(t, newClient(Config{}), Ref{Chart: address, Version: "2.0.0"}, "does not match")
}

func TestLinksInAnIndex(t *testing.T) {
	archive := pack(t, newChart(t, "web", "1.0.0")).Data
	for link, path := range map[string]string{"a.tgz": "/x/y%2Fz/a.tgz", "../a.tgz": "/x/a.tgz", "/a%20b.tgz": "/a%20b.tgz"} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.RequestURI {
			case "/x/y%2Fz/index.yaml?token=" + canary:
				_, _ = w.Write(indexWith(link, digestOf(archive)))
			case path + "?token=" + canary:
				w.Header().Set("Content-Encoding", "gzip")
				_, _ = w.Write(archive)
			default:
				http.NotFound(w, r)
			}
		})
		wantVersion(t, newClient(Config{}), Ref{Chart: "web", Repository: address + "/x/y%2Fz/?token=" + canary}, "1.0.0")
	}
	registry := newRegistry(t, chartserver.Options{})
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(indexWith(registry.URL+"/web:1.0.0", "")) })
	wantVersion(t, newClient(Config{}), Ref{Chart: "web", Repository: address, Auth: Auth{PlainHTTP: true}}, "1.0.0")
}

func TestProxyFromTheEnvironment(t *testing.T) {
	archive := pack(t, newChart(t, "web", "1.0.0")).Data
	for _, name := range []string{"NO_PROXY", "no_proxy", "http_proxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("HTTP_PROXY", serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "http://charts.invalid/web.tgz" {
			_, _ = w.Write(archive)
		}
	}))
	wantVersion(t, newClient(Config{}), Ref{Chart: "http://charts.invalid/web.tgz"}, "1.0.0")
}

func TestManyCallersShareTheRequests(t *testing.T) {
	server, c := newRepository(t, chartserver.Options{}), newClient(Config{})
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			if _, err := c.Get(t.Context(), Ref{Chart: "web", Repository: server.URL + strings.Repeat("/", i%2)}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	wantRequests(t, &server.Server, "index.yaml", 1)
	wantRequests(t, &server.Server, ".tgz", 1)
}

func TestSharedWorkLastsUntilItsLastCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s shared[string, int]
		runs := 0
		ask := func(timeout time.Duration, key string) (int, error) {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			return s.do(ctx, key, func(ctx context.Context) (int, error) {
				runs++
				select {
				case <-time.After(time.Minute):
					return runs, nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			})
		}
		go func() {
			if _, err := ask(time.Second, "a"); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the caller that left got %v", err)
			}
		}()
		synctest.Wait()
		if run, err := ask(time.Hour, "a"); run != 1 || err != nil {
			t.Errorf("the caller that stayed got run %d, %v", run, err)
		}
		_, _ = ask(time.Second, "b")
		if run, err := ask(time.Hour, "b"); run != 3 || err != nil {
			t.Errorf("after abandoned work: run %d, %v", run, err)
		}
	})
}

func TestFaults(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	begin := func(w http.ResponseWriter, length int64) {
		w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
		_, _ = io.WriteString(w, "half")
		_ = http.NewResponseController(w).Flush()
	}
	for name, test := range map[string]struct {
		fault   http.HandlerFunc
		want    string
		retried bool
	}{
		"429":          {status(429), "429 Too Many Requests", true},
		"503":          {status(503), "503 Service Unavailable", true},
		"404":          {status(404), "404 Not Found", false},
		"reset":        {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "tried 4 times", true},
		"cut body":     {func(w http.ResponseWriter, _ *http.Request) { begin(w, 100) }, "unexpected EOF", true},
		"no answer":    {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "sent nothing", true},
		"stalled body": {func(w http.ResponseWriter, r *http.Request) { begin(w, 100); <-r.Context().Done() }, "sent nothing", true},
		"too large":    {func(w http.ResponseWriter, _ *http.Request) { begin(w, maxArchive.bytes+1) }, "larger than 100 MiB", false},
		"other bytes":  {func(w http.ResponseWriter, _ *http.Request) { begin(w, 4) }, "not the expected sha256:", false},
		"redirect loop": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path+"?token="+canary, http.StatusFound)
		}, "more than 10 redirects", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, start func(chartserver.Options, ...string) remoteServer) {
				var faults atomic.Int32
				server := start(intercept(chartserver.Options{}, "", func(w http.ResponseWriter, r *http.Request) bool {
					if !isArchive(r) || faults.Add(-1) < 0 {
						return false
					}
					test.fault(w, r)
					return true
				}))
				c := newClient(Config{})
				if test.want == "sent nothing" {
					c.timing.silence = 300 * time.Millisecond
				}
				faults.Store(100)
				if err := wantError(t, c, server.web(Auth{}), test.want); strings.Contains(err.Error(), "tried") != test.retried {
					t.Errorf("%v, want retries: %t", err, test.retried)
				}
				faults.Store(0)
				if test.retried {
					faults.Store(2)
				}
				// A client gives a silent host up, and only its first silence is forgiven.
				if test.want == "sent nothing" {
					c.silentHosts.Clear()
					faults.Store(1)
				}
				wantVersion(t, c, server.web(Auth{}), "1.0.0")
			})
		})
	}
}

func isArchive(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
}

func TestRetryPauses(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 21 * time.Second, "86400": 3 * defaultTiming.longestPause} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			refusal := &statusError{code: http.StatusTooManyRequests, retryAfter: retryAfter(http.Header{"Retry-After": {header}})}
			err := New(Config{}).retry(t.Context(), &url.URL{}, func(context.Context) error { return refusal })
			if waited := time.Since(began); waited != want || !errors.Is(err, refusal) {
				t.Errorf("Retry-After %s: %v after %s on the fake clock, want %s", header, err, waited, want)
			}
		})
	}
}

func TestLimitsHoldWithoutADeclaredSize(t *testing.T) {
	most := limit{"a test", 4}
	if data, err := most.read(strings.NewReader("1234"), -1); string(data) != "1234" || err != nil {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := most.read(strings.NewReader("12345"), -1); !errors.Is(err, most) {
		t.Errorf("past the limit: %v", err)
	}
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "268435457") })
	_ = wantError(t, newClient(Config{}), Ref{Chart: "web", Repository: address}, "larger than 256 MiB")
}

func BenchmarkFiftyChartsFromOneIndex(b *testing.B) {
	server, folder := newRepository(b, chartserver.Options{IndexSize: 10e6}), newChart(b, "web", "1.0.0")
	for i := range 50 {
		archive, err := chartserver.Pack(folder, "web-"+strconv.Itoa(i), "")
		must(b, err)
		must(b, server.Add(archive))
	}
	_, err := server.Index()
	must(b, err)
	b.ReportAllocs()
	for b.Loop() {
		c := New(Config{CacheDir: b.TempDir()})
		for i := range 50 {
			_, err := c.Get(b.Context(), Ref{Chart: "web-" + strconv.Itoa(i), Repository: server.URL})
			must(b, err)
		}
	}
}
