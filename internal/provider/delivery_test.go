package provider

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// answering returns a function that makes a step under which a stand-in controller gives each Application that status.
func (f argoFixture) answering() func(status string, step resource.TestStep) resource.TestStep {
	var current atomic.Value
	current.Store(testenv.StatusHealthy)
	f.apps.Compare(func(*unstructured.Unstructured) string { return fmt.Sprint(current.Load()) })
	return func(status string, step resource.TestStep) resource.TestStep {
		step.PreConfig = func() { current.Store(status) }
		return step
	}
}

func isPending(address string, want bool) resource.TestCheckFunc {
	return resource.TestCheckResourceAttr(address, "refresh_pending", fmt.Sprint(want))
}

var statusBroken = testenv.StatusBroken("pin must be a number")

func TestWaitForNeedsARefresh(t *testing.T) {
	f := newFixture(t).withArgoCD()
	run(t, refused(f.config(grantedHCL("infra", "1", "[\"shop\"]\n wait_for = \"synced\""), "refresh = false"), "Set wait_for on its helmbridge_refresh"))
}

func TestWaitForOnAnApplication(t *testing.T) {
	f := newFixture(t).withArgoCD()
	under := f.answering()
	config := func(stage, more string) string {
		return f.config(applicationHCL(fmt.Sprintf("wait_for = %q", stage), more))
	}
	const (
		automated = "spec = { syncPolicy = { automated = {} } }"
		degraded  = "{sync: {status: Synced}, health: {status: Degraded}, resources: [{kind: Job, namespace: shop, name: seed, health: {status: Degraded}}]}"
	)
	run(t,
		refused(config("synced", "wait = true"), "Invalid Attribute Combination"),
		refused(config("ready", ""), "value must be one of"),
		// One that is synced by hand need only render.
		under(testenv.StatusOutOfSync, resource.TestStep{Config: config("healthy", "")}),
		under(statusBroken, resource.TestStep{Config: config("rendered", automated), ExpectError: says("/app: failed", "does not render: pin must be a number")}),
		under(degraded, resource.TestStep{Config: config("synced", automated)}),
		under(degraded, resource.TestStep{Config: config("healthy", automated), ExpectError: says("/app: failed", "it is Degraded: Job shop/seed")}),
	)
}
