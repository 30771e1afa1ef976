package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/bench/realcharts"
)

const (
	generatedChart = "kube-prometheus-stack"
	// shortRuns multiplies the rounds of a run so short that noise counts for more.
	shortRuns = 4
)

// generate compares the plugin with the command that Argo CD runs for a Helm source.
func (l *lab) generate(ctx context.Context) error {
	folders, err := realcharts.Find()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(folders, func(dir string) bool { return filepath.Base(dir) == generatedChart })
	if i < 0 {
		return fmt.Errorf("%s is not among the charts in %s", generatedChart, realcharts.Env)
	}
	w, err := l.emptyWorkspace()
	if err != nil {
		return err
	}
	if err := folders.Stage(folders[i], w.Dir); err != nil {
		return err
	}
	if err := remoteSchema.check(w.Dir); err != nil {
		return err
	}
	w.Env = append(w.Env, "ARGOCD_APP_NAME=rel", "ARGOCD_APP_NAMESPACE=apps", "ARGOCD_APP_PROJECT_NAME=default", "KUBE_VERSION="+kubeVersion)

	objects := 0
	command := func(name, program string, args ...string) *contender {
		return &contender{name: name, rounds: shortRuns * l.rounds, run: func() (sample, error) {
			cmd := exec.CommandContext(ctx, program, args...)
			cmd.Dir, cmd.Env = w.Dir, w.Env
			s, manifest, err := timed(cmd)
			got := objectsIn(manifest)
			if err == nil && (got == 0 || objects > 0 && got != objects) {
				err = fmt.Errorf("it rendered %d objects, and the run before it %d", got, objects)
			}
			objects = got
			return s, err
		}}
	}
	ours := command("helmbridge argocd generate", l.installation.Binary, "argocd", "generate")
	peer := command("helm template", "helm", "template", "rel", ".", "--namespace", "apps", "--kube-version", kubeVersion, "--include-crds")
	if err := race(ours, peer); err != nil {
		return err
	}
	printTimes(fmt.Sprintf("Render %s, %d objects", generatedChart, objects), ours, peer)
	printSpeed(ours, peer, 1)
	return nil
}
