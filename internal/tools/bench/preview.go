package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const previewedConfig = testenv.RequiredProviders + `
provider "helmbridge" {
  values_namespace = %[1]q
  argocd           = { namespace = %[1]q, preview = "warn" }
}
resource "helmbridge_config_map" "shared" {
  name            = "shared"
  argocd_projects = ["default"]
  values          = { podAnnotations = { team = %[2]q }, commonLabels = { team = %[2]q } }
}
`

// previewedApplication leaves out the CRDs, as the peer's data sources do.
const previewedApplication = `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: rel%d}
spec:
  destination: {namespace: apps}
  source:
    repoURL: %q
    chart: %q
    targetRevision: %q
    plugin:
      name: helmbridge
      parameters: [{name: valuesSources, string: "[{configMap: {name: shared}}]"}, {name: skipCrds, string: "true"}]
`

// previewSummary does not match if any Application could not be previewed.
var previewSummary = regexp.MustCompile(`changes (\d+) of (\d+) Applications\.?\n`)

// preview plans, and reports, one change that an Application of each chart reads, against the peer's render of each chart before and after.
func (l *lab) preview(ctx context.Context) error {
	s, err := l.chartSet(ctx, smallIndexSize)
	if err != nil {
		return err
	}
	defer s.Close()
	cluster, err := testenv.StartCluster()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	namespace := testenv.RandomName()
	if err := cluster.Create(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}"); err != nil {
		return err
	}
	defer func() {
		_ = cluster.Client.CoreV1().Namespaces().Delete(context.WithoutCancel(ctx), namespace, metav1.DeleteOptions{})
	}()
	w, err := l.previewWorkspace(ctx, cluster, namespace, s)
	if err != nil {
		return err
	}

	// The report is timed from the saved plan on, with Terraform's own time to show it.
	if _, err := w.Run(ctx, "plan", "-out", "plan"); err != nil {
		return err
	}
	ours := l.previewer("helmbridge, preview", w, s, func() *exec.Cmd { return w.Command(ctx, "plan") })
	report := l.previewer("helmbridge, report", w, s, func() *exec.Cmd {
		terraform, _ := testenv.Terraform() // It has run already.
		cmd := exec.CommandContext(ctx, "sh", "-c", `"$0" show -json plan | "$1" diff --plan - --format markdown`, terraform, l.installation.Binary)
		cmd.Dir = w.Dir
		cmd.Env = append(slices.Clone(w.Env), "KUBECONFIG="+cluster.Kubeconfig)
		return cmd
	})
	peer, err := l.planner(ctx, peerTemplater, chartSet{s.Repository, slices.Concat(s.archives, s.archives)}, byURL)
	if err != nil {
		return err
	}
	peer.name += ", twice by URLs"
	if err := race(ours, report, peer); err != nil {
		return err
	}
	printTimes("Preview a change that reaches "+s.String(), ours, report, peer)
	printSpeed(ours, peer, 1.5)
	printSpeed(report, peer, 1.5)

	peak, err := watchMemory(func() error {
		_, err := ours.run()
		return err
	})
	fmt.Printf("  => peak memory %s; target under %d MB: %s\n", peak, maxMegabytes, verdict(peak.bytes() > 0 && peak.bytes() < maxMegabytes*1e6))
	return err
}

// previewer times a command that must download each chart once, and preview each Application.
func (l *lab) previewer(name string, w *testenv.Workspace, s chartSet, command func() *exec.Cmd) *contender {
	c := &contender{name: name, rounds: l.rounds}
	c.run = func() (sample, error) {
		if err := os.RemoveAll(filepath.Join(w.Home, ".cache")); err != nil {
			return sample{}, err
		}
		before := s.Requests(".tgz")
		cost, output, err := timed(command())
		if err != nil {
			return cost, err
		}
		counts := previewSummary.FindStringSubmatch(output)
		if counts == nil || counts[2] != strconv.Itoa(len(s.archives)) || s.Requests(".tgz")-before != len(s.archives) {
			return cost, fmt.Errorf("not each of %d charts was downloaded once and previewed:\n%s", len(s.archives), output)
		}
		c.note = "  Applications that change: " + counts[1]
		return cost, nil
	}
	return c
}

// previewWorkspace publishes the object, adds its consumers, and leaves a change to be planned.
func (l *lab) previewWorkspace(ctx context.Context, cluster *testenv.Cluster, namespace string, s chartSet) (*testenv.Workspace, error) {
	if err := cluster.AddOpenProject(ctx, namespace, "default"); err != nil {
		return nil, err
	}
	w, err := l.workspace(ctx, fmt.Sprintf(previewedConfig, namespace, "old"), "KUBE_CONFIG_PATH="+cluster.Kubeconfig)
	if err != nil {
		return nil, err
	}
	if _, err := w.Run(ctx, "apply", "-auto-approve"); err != nil {
		return nil, err
	}
	for i, archive := range s.archives {
		if err := cluster.Create(ctx, namespace, fmt.Sprintf(previewedApplication, i, s.URL, archive.Name, archive.Version)); err != nil {
			return nil, err
		}
	}
	return w, os.WriteFile(filepath.Join(w.Dir, "main.tf"), fmt.Appendf(nil, previewedConfig, namespace, "new"), 0o600)
}
