package main

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	firstTag = "round-0"
	// maxOverFloor is how many times as long as a change of helm.values a delivery may take.
	maxOverFloor = 1.1
)

// route gives the sources of an Application that reads some ConfigMaps.
type route struct {
	name    string
	sources func(a *argoLab, configMaps []string) string
}

var sidecarRoute = route{"sidecar", func(a *argoLab, configMaps []string) string {
	var sources string
	for _, name := range configMaps {
		sources += fmt.Sprintf("- configMap: {name: %s}\n", name)
	}
	return fmt.Sprintf("source: {%s, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}", a.chartSource("app"), sources)
}}

var gitRoute = route{"git", func(a *argoLab, configMaps []string) string {
	var files, repositories string
	for i, name := range configMaps {
		files += fmt.Sprintf("$r%d/values.yaml,", i)
		repositories += fmt.Sprintf("{repoURL: %q, ref: r%d},", a.server.Repository("default", name), i)
	}
	return fmt.Sprintf("sources: [{%s, helm: {valueFiles: [%s]}}, %s]", a.chartSource("app"), files, repositories)
}}

func (a *argoLab) oneApplication(ctx context.Context) error {
	return a.besideFloor(ctx, 1, a.rounds, gitRoute, sidecarRoute)
}

func (a *argoLab) oneFleet(ctx context.Context) error {
	return a.besideFloor(ctx, a.applications, a.fleetRounds, gitRoute, sidecarRoute)
}

func (a *argoLab) largeFleet(ctx context.Context) error {
	return a.besideFloor(ctx, growth*a.applications, a.fleetRounds, gitRoute)
}

// besideFloor compares a delivery on each route with the least that Argo CD needs for a change.
func (a *argoLab) besideFloor(ctx context.Context, applications, rounds int, routes ...route) error {
	floor, err := a.floor(ctx, applications, rounds)
	if err != nil {
		return err
	}
	contenders := []*contender{floor}
	for _, r := range routes {
		ours, err := a.delivery(ctx, r, applications, 1, rounds)
		if err != nil {
			return err
		}
		contenders = append(contenders, ours)
	}
	if err := race(contenders...); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Change the workloads of %d Applications of one ApplicationSet", applications), contenders...)
	for _, ours := range contenders[1:] {
		if cost := ratio(ours, floor); applications > 1 {
			fmt.Printf("  => %s: %.2f times as long; target at most %g: %s\n", ours.name, cost, maxOverFloor, verdict(cost <= maxOverFloor))
		}
	}
	return nil
}

func (a *argoLab) manyObjects(ctx context.Context) error {
	applications := max(1, a.applications/5)
	objects := max(1, a.applications/2)
	ours, err := a.delivery(ctx, sidecarRoute, applications, objects, a.fleetRounds)
	if err != nil {
		return err
	}
	if err := race(ours); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Change %d ConfigMaps in one apply, which %d Applications all read", objects, applications), ours)
	fmt.Printf("  => target one sync for each Application: %s\n", verdict(ours.syncs == int64(applications)))
	return nil
}

// floor changes helm.values in the template of a fleet that uses Argo CD's own Helm source.
func (a *argoLab) floor(ctx context.Context, applications, rounds int) (*contender, error) {
	values := func(tag string) string { return fmt.Sprintf("{key0: %s, hooks: []}", tag) }
	f, err := a.newFleet(ctx, "floor", applications, fmt.Sprintf("source: {%s, helm: {values: %q}}", a.chartSource("app"), values(firstTag))+automated)
	if err != nil {
		return nil, err
	}
	sets := a.Dynamic.Resource(testenv.ArgoCDResource("applicationsets")).Namespace("argocd")
	return f.changing(ctx, "a change of helm.values", rounds, 1, func(tag string) error {
		patch := fmt.Appendf(nil, `{"spec": {"template": {"spec": {"source": {"helm": {"values": %q}}}}}}`, values(tag))
		_, err := sets.Patch(ctx, f.name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

const fleetValues = testenv.RequiredProviders + `
variable "tag" {}

resource "helmbridge_config_map" "values" {
  count           = %d
  name            = "%s-${count.index}"
  argocd_projects = ["default"]
  values          = { "key${count.index}" = var.tag, hooks = [] }
}`

// delivery changes all the ConfigMaps that a fleet reads. A run fails if the apply warns.
func (a *argoLab) delivery(ctx context.Context, r route, applications, objects, rounds int) (*contender, error) {
	w, err := a.workspace(ctx, fmt.Sprintf(fleetValues, objects, r.name), "KUBE_HOST="+a.api)
	if err != nil {
		return nil, err
	}
	apply := func(tag string) error {
		output, err := w.Run(ctx, "apply", "-auto-approve", "-var", "tag="+tag)
		if _, warning, warned := strings.Cut(output, "Warning: "); err == nil && warned {
			return fmt.Errorf("the apply warned: %s", warning)
		}
		return err
	}
	if err := apply(firstTag); err != nil {
		return nil, err
	}
	configMaps := make([]string, objects)
	for i := range configMaps {
		configMaps[i] = fmt.Sprint(r.name, "-", i)
	}
	f, err := a.newFleet(ctx, r.name, applications, r.sources(a, configMaps)+automated)
	if err != nil {
		return nil, err
	}
	return f.changing(ctx, "terraform apply, route "+r.name, rounds, objects, apply)
}
