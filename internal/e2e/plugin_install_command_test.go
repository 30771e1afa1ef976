package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func TestPluginInstallCommandKeepsTheRelease(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	repository := testenv.Must(chartserver.NewRepository(chartserver.Options{}))(t)
	t.Cleanup(repository.Close)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		testenv.Check(t, repository.Add(testenv.Must(chartserver.Pack(argoCDChartStandIn(t), "argo-cd", version))(t)))
	}
	const theirObject = "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}"
	for name, c := range map[string]struct {
		values           string
		containers, kept []string
	}{
		"no values": {containers: []string{"argocd-repo-server", "helmbridge"}},
		"another plugin": {
			values: "{configs: {cm: {url: kept, limit: 10000000}}, extraObjects: [" + theirObject + "], " +
				"repoServer: {extraContainers: [{name: vault, image: vault}], volumes: [{name: vault-tmp, emptyDir: {}}]}}",
			containers: []string{"argocd-repo-server", "vault", "helmbridge"},
			kept:       []string{"url: kept", "limit: 10000000", "name: theirs", "name: vault-tmp"},
		},
		"objects as a map": {
			values:     "extraObjects: {first: " + theirObject + "}",
			containers: []string{"argocd-repo-server", "helmbridge"},
			kept:       []string{"name: theirs"},
		},
		"an earlier sidecar": {
			values:     "repoServer: {extraContainers: [{name: helmbridge, image: earlier, env: [{name: HELMBRIDGE_CLOUD_PROJECTS, value: shop}]}]}",
			containers: []string{"argocd-repo-server", "helmbridge"},
			kept:       []string{"HELMBRIDGE_CLOUD_PROJECTS", "image: ghcr.io/helmbridge/helmbridge:"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			argocd, values := cluster.Namespace(t), cluster.Namespace(t)
			dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{
				"theirs.yaml":                  c.values,
				"examples/sidecar/values.yaml": strings.ReplaceAll(shippedExample(t, "sidecar/values.yaml"), "helm-values", values),
			})
			testenv.Check(t, os.CopyFS(dir+"/examples/sidecar/merge", os.DirFS(examplesDir+"/sidecar/merge")))
			run := func(script string) string {
				shell := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", strings.ReplaceAll(script, "--namespace argocd", "--namespace "+argocd))
				shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + cluster.Kubeconfig, "REPOSITORY=" + repository.URL}
				output, err := shell.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", script, err, output)
				}
				return string(output)
			}
			run(`helm repo add argo "$REPOSITORY"; helm install argocd argo/argo-cd --namespace argocd --version 1.0.0 --values theirs.yaml`)
			for range 2 {
				run(testenv.GuideCode(t, "sidecar", "Install", "shell"))
			}

			release := run("helm get metadata argocd --namespace argocd; helm get values argocd --namespace argocd")
			testenv.Contains(t, release, append(c.kept, "VERSION: 1.0.0", "name: helmbridge-token")...)
			testenv.Must(cluster.Client.RbacV1().RoleBindings(values).Get(t.Context(), "helmbridge", metav1.GetOptions{}))(t)
			deployment := testenv.Must(cluster.Client.AppsV1().Deployments(argocd).Get(t.Context(), "argocd-repo-server", metav1.GetOptions{}))(t)
			var containers []string
			for _, container := range deployment.Spec.Template.Spec.Containers {
				containers = append(containers, container.Name)
			}
			if !slices.Equal(containers, c.containers) {
				t.Errorf("the containers are %q", containers)
			}
		})
	}
}
