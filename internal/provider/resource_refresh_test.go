package provider

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// watchingApplications returns a config function under which each request for Applications is counted, and forbidden while the flag is set.
func (f argoFixture) watchingApplications(forbidden *atomic.Bool, requests *atomic.Int32) func(body string, arguments ...string) string {
	host := f.Proxy(f.t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "argoproj.io") || strings.Contains(r.URL.Path, "helmbridge-server") {
				requests.Add(1)
				if forbidden.Load() {
					r.Header.Set("Impersonate-User", "nobody")
				}
			}
			next.ServeHTTP(w, r)
		})
	})
	return func(body string, arguments ...string) string {
		return f.connectedBy(fmt.Sprintf("host = %q", host), f.config(body, arguments...))
	}
}

func TestAChangeStaysPendingWithoutPermission(t *testing.T) {
	f := newFixture(t).withArgoCD()
	var forbidden atomic.Bool
	forbidden.Store(true)
	connect := f.watchingApplications(&forbidden, new(atomic.Int32))
	config := connect(grantedHCL("infra", "1", `["shop"]`))
	const address = "helmbridge_config_map.infra"
	run(t,
		resource.TestStep{Config: config, Check: isPending(address, true), ExpectNonEmptyPlan: true},
		resource.TestStep{
			Config:      connect(grantedHCL("infra", "1", "[\"shop\"]\n wait_for = \"synced\"")),
			ExpectError: says("The Applications cannot be read", "verbs: [list]"),
		},
		resource.TestStep{PreConfig: func() { forbidden.Store(false) }, Config: config, Check: isPending(address, false)},
	)
}

func TestAPlanWithoutChangesAsksNothingOfArgoCD(t *testing.T) {
	f := newFixture(t).withArgoCD()
	var requests atomic.Int32
	config := f.watchingApplications(new(atomic.Bool), &requests)(grantedHCL("infra", "1", `["shop"]`), `preview = "enforce"`)
	run(t,
		resource.TestStep{Config: config},
		resource.TestStep{Config: config, PlanOnly: true, PreConfig: func() {
			if requests.Swap(0) == 0 {
				t.Error("the change asked nothing either")
			}
		}},
		resource.TestStep{Config: config, PlanOnly: true, PreConfig: func() {
			if count := requests.Load(); count > 0 {
				t.Errorf("the plan made %d requests", count)
			}
		}},
	)
}

func TestRefreshResource(t *testing.T) {
	f := newFixture(t).withArgoCD()
	f.addReader("[{configMap: {name: a}}]")
	config := func(sources string) string {
		return f.config(grantedHCL("a", "1", `["shop"]`)+`resource "helmbridge_refresh" "all" { values_sources = `+sources+" }", "refresh = false")
	}
	run(t,
		refused(config(`[{ inline = "a: 1" }]`), "values_sources[0] is no ConfigMap or Secret"),
		resource.TestStep{Config: config("[helmbridge_config_map.a.ref]"), ExpectError: says("is not written", "no helmbridge server is installed")},
	)
}

func TestARefreshEndsAtItsTimeout(t *testing.T) {
	f := newFixture(t).withArgoCD()
	// The announced server never answers, and the provider would wait a day for it.
	f.AnnounceServer(t, f.namespace, "http://server.example")
	const refresh = `resource "helmbridge_refresh" "all" {
	  values_sources = [helmbridge_config_map.a.ref]
	  wait_for       = "synced"
	  timeout        = 1
	}`
	run(t, resource.TestStep{
		Config:      f.config(grantedHCL("a", "1", `["shop"]`)+refresh, "refresh = false", "values_server = true", "timeout = 86400"),
		ExpectError: says("does not answer"),
	})
}

func TestRefreshIsQuietWithoutArgoCD(t *testing.T) {
	f := newFixture(t).withArgoCD()
	run(t, resource.TestStep{
		Config: f.connectedBy(fmt.Sprintf("host = %q", f.Proxy(t, testenv.WithoutArgoCD)), f.config(grantedHCL("infra", "1", `["shop"]`))),
		Check:  resource.TestCheckResourceAttr("helmbridge_config_map.infra", "refresh_pending", "false"),
	})
}
