package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	checkedObjects = 50
	// maxOverUnchecked is how many times as long a plan may take with the verdict's checks.
	maxOverUnchecked = 1.1
)

// checkedConfig changes objects that the Applications of fill read, one for each of the first fifty.
const checkedConfig = testenv.RequiredProviders + `
variable "tag" {}
variable "argocd" {}

provider "helmbridge" {
  values_namespace = %[1]q
  argocd           = { namespace = var.argocd }
}
resource "helmbridge_config_map" "values" {
  count           = %[2]d
  name            = "values-${count.index * 5}"
  argocd_projects = ["default"]
  values          = { "tag${count.index}" = var.tag }
}`

// checks times a plan that foresees the verdict among many Applications, beside one that finds no Application to check.
func (l *lab) checks(ctx context.Context) error {
	cluster, err := startCluster()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	namespace := testenv.RandomName()
	server, err := l.installServer(ctx, cluster, namespace)
	if err != nil {
		return err
	}
	config := fmt.Sprintf(checkedConfig, namespace, checkedObjects)
	w, err := l.workspace(ctx, config, "KUBE_CONFIG_PATH="+cluster.Kubeconfig)
	if err != nil {
		return err
	}
	if _, err := w.Run(ctx, "apply", "-auto-approve", "-var=tag=old", "-var=argocd=nowhere"); err != nil {
		return err
	}
	applications := growth * l.applications
	if err := fill(ctx, cluster, server, namespace, checkedObjects*configMapsPerApplication, applications); err != nil {
		return err
	}
	plan := func(name, argocd string) *contender {
		return &contender{name: name, rounds: 3 * l.rounds, run: func() (sample, error) {
			cost, output, err := timed(w.Command(ctx, "plan", "-var=tag=new", "-var=argocd="+argocd))
			if err == nil && !strings.Contains(output, fmt.Sprint(checkedObjects, " to change")) {
				err = fmt.Errorf("the plan is not of %d changes:\n%s", checkedObjects, output)
			}
			return cost, err
		}}
	}
	checked := plan(fmt.Sprintf("among %d Applications", applications), namespace+"-argocd")
	unchecked := plan("with no Application", "nowhere")
	if err := race(checked, unchecked); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Plan %d changed ConfigMaps", checkedObjects), checked, unchecked)
	cost := ratio(checked, unchecked)
	fmt.Printf("  => %.2f times as long; target at most %g: %s\n", cost, maxOverUnchecked, verdict(cost <= maxOverUnchecked))
	return nil
}
