package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	maxNewTenant = 5 * time.Second
	// maxOverList is how many times as long as through a list generator a change of all tenants may take.
	maxOverList = 1.2
)

// allInOne has one key for each tenant in a single resource, and sharedEntries a resource for each.
const (
	tenantVariables = testenv.RequiredProviders + `
variable "tag" {}
variable "size" { type = number }
`
	allInOne = tenantVariables + `
resource "helmbridge_config_map" "tenants" {
  name            = "tenants"
  argocd_projects = ["default"]
  data            = { for i in range(var.size) : "${i}.yaml" => jsonencode({ number = tostring(i), tag = var.tag }) }
}`
	sharedEntries = tenantVariables + `
resource "helmbridge_config_map" "tenant" {
  count           = var.size
  name            = "tenants"
  key             = "${count.index}.yaml"
  shared          = true
  argocd_projects = ["default"]
  values          = { number = tostring(count.index), tag = var.tag }
}`
)

// tenantFleet creates a fleet without Applications, whose template takes the tag from the generator.
func (a *argoLab) tenantFleet(ctx context.Context, name string, size int) (fleet, error) {
	f, err := a.newFleet(ctx, name, 0, fmt.Sprintf(`source: {%s, helm: {values: "{key0: {{tag}}, hooks: []}"}}`, a.chartSource("app"))+automated)
	f.size = size
	return f, err
}

func (f fleet) setGenerator(ctx context.Context, generator string) error {
	sets := f.Dynamic.Resource(testenv.ArgoCDResource("applicationsets")).Namespace("argocd")
	_, err := sets.Patch(ctx, f.name, types.MergePatchType, fmt.Appendf(nil, `{"spec": {"generators": [%s]}}`, generator), metav1.PatchOptions{})
	return err
}

// publishedTenants returns a fleet that reads the server, and the apply that publishes its entries. It has applied firstTag.
func (a *argoLab) publishedTenants(ctx context.Context, config string, size int) (f fleet, apply func(tag string, size int) error, err error) {
	w, err := a.workspace(ctx, config, "KUBE_HOST="+a.api)
	if err != nil {
		return f, nil, err
	}
	apply = func(tag string, size int) error {
		_, err := w.Run(ctx, "apply", "-auto-approve", "-var", "tag="+tag, "-var", fmt.Sprint("size=", size))
		return err
	}
	if err := apply(firstTag, size); err != nil {
		return f, nil, err
	}
	if f, err = a.tenantFleet(ctx, "tenants", size); err != nil {
		return f, nil, err
	}
	generator := fmt.Sprintf(`{"git": {"repoURL": %q, "revision": "HEAD", "files": [{"path": "*.yaml"}]}}`, a.server.Repository("default", "tenants"))
	return f, apply, f.setGenerator(ctx, generator)
}

// newTenant times an apply that adds a shared entry, from its start until that tenant's workload exists.
func (a *argoLab) newTenant(ctx context.Context) error {
	f, apply, err := a.publishedTenants(ctx, sharedEntries, max(1, a.applications/10))
	if err != nil {
		return err
	}
	ours := &contender{name: "terraform apply", rounds: a.rounds}
	ours.run = func() (sample, error) {
		if _, err := f.allAre(ctx, "Synced"); err != nil {
			return sample{}, err
		}
		f.size++
		waiting, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		applied := make(chan error, 1)
		start := time.Now()
		go func() {
			err := apply(firstTag, f.size)
			if err != nil {
				cancel(err)
			}
			applied <- err
		}()
		err := f.deployed(waiting, firstTag, 1)
		s := sample{wall: time.Since(start)}
		return s, cmp.Or(<-applied, err)
	}
	if err := race(ours); err != nil {
		return err
	}
	printTimes("Deploy a new tenant", ours)
	wall, _ := ours.seconds()
	fmt.Printf("  => target at most %s: %s\n", maxNewTenant, verdict(median(wall) <= maxNewTenant.Seconds()))
	return nil
}

// manyTenants changes all the tenants of one object, beside the same change of a list generator.
func (a *argoLab) manyTenants(ctx context.Context) error {
	listed, err := a.tenantFleet(ctx, "listed", a.applications)
	if err != nil {
		return err
	}
	list := func(tag string) error {
		elements := make([]map[string]string, listed.size)
		for i := range elements {
			elements[i] = map[string]string{"number": fmt.Sprint(i), "tag": tag}
		}
		text, err := json.Marshal(elements)
		return cmp.Or(err, listed.setGenerator(ctx, fmt.Sprintf(`{"list": {"elements": %s}}`, text)))
	}
	if err := list(firstTag); err != nil {
		return err
	}
	floor, err := listed.changing(ctx, "a change of a list generator", a.fleetRounds, 1, list)
	if err != nil {
		return err
	}
	f, apply, err := a.publishedTenants(ctx, allInOne, a.applications)
	if err != nil {
		return err
	}
	ours, err := f.changing(ctx, "terraform apply", a.fleetRounds, 1, func(tag string) error { return apply(tag, f.size) })
	if err != nil {
		return err
	}
	if err := race(floor, ours); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Change %d tenants of one object", f.size), floor, ours)
	cost := ratio(ours, floor)
	fmt.Printf("  => %.2f times as long; target at most %g: %s\n", cost, maxOverList, verdict(cost <= maxOverList))
	return nil
}
