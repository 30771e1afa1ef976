package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

func chartScript(t *testing.T, args ...string) (string, error) {
	output, err := exec.CommandContext(t.Context(), filepath.Join(testenv.Root(), ".ci/chart"), args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func TestExamplesNameOneVersion(t *testing.T) {
	t.Parallel()
	version := regexp.MustCompile(`\nversion: (.+)`).FindStringSubmatch(shippedExample(t, "server/Chart.yaml"))[1]
	testenv.Must(chartScript(t, "check", version))(t)
	output, err := chartScript(t, "check", "99.0.0")
	if err == nil {
		t.Error("a release could have another version than its chart")
	}
	testenv.Contains(t, output, "Chart.yaml:version", "Chart.yaml:appVersion", "examples/sidecar/values.yaml")
}

func TestServerChartInstallsFromARegistry(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}))(t)
	t.Cleanup(registry.Close)
	dir := t.TempDir()
	testenv.Must(chartScript(t, "package", "1.2.3", dir))(t)
	reference := testenv.Must(chartScript(t, "push", dir+"/helmbridge-1.2.3.tgz", strings.TrimPrefix(registry.URL, "oci://"), "--plain-http"))(t)

	// The reference that the release signs is the one that is installed.
	namespace := cluster.Namespace(t)
	testenv.Must(runHelm(cluster.Kubeconfig, "", "install", "helmbridge", "oci://"+reference, "--plain-http", "--version", "1.2.3",
		"--namespace", namespace, "--set", "valuesNamespace="+cluster.Namespace(t)))(t)
	deployment := testenv.Must(cluster.Client.AppsV1().Deployments(namespace).Get(t.Context(), "helmbridge", metav1.GetOptions{}))(t)
	if image := deployment.Spec.Template.Spec.Containers[0].Image; image != "ghcr.io/helmbridge/helmbridge:1.2.3" {
		t.Errorf("the chart 1.2.3 runs %s", image)
	}
}

func TestServerModuleGrantsTheListedPermissions(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	argocd, workloads, values := cluster.Namespace(t), cluster.Namespace(t), "new-"+testenv.RandomName()
	p := testenv.NewProject(t)
	// No pod becomes ready here, so this copy of the module does not wait for one.
	for _, dir := range []string{"modules/server", "examples/server", "examples/permissions"} {
		testenv.Check(t, os.CopyFS(filepath.Join(p.Dir, dir), os.DirFS(filepath.Join(testenv.Root(), dir))))
	}
	p.Write("modules/server/override.tf", `resource "helm_release" "server" { wait = false }`)
	module := func(more string) string {
		return fmt.Sprintf(`
			provider "helm" { kubernetes = { config_path = %q } }
			module "server" {
				source              = "./modules/server"
				git_projects        = ["shop"]
				argocd_namespace    = %q
				values_namespace    = %q
				workload_namespaces = [%[4]q, %[2]q]
				%[5]s
			}`, cluster.Kubeconfig, argocd, values, workloads, more)
	}
	p.Write("main.tf", module(""))
	p.OK("init")
	p.OK("apply", "-auto-approve")
	if _, err := cluster.Client.RbacV1().Roles(values).Get(t.Context(), "helmbridge-terraform", metav1.GetOptions{}); err == nil {
		t.Error("a Role was made that nobody asked for")
	}

	p.Apply(module(`terraform_subjects = [{ kind = "Group", name = "ci" }, { kind = "ServiceAccount", name = "runner", namespace = "ci" }]
		values = { replicas = 1, extraObjects = [{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "mine" } }] }`))
	p.Converged()
	testenv.Must(cluster.Client.CoreV1().ConfigMaps(argocd).Get(t.Context(), "mine", metav1.GetOptions{}))(t)
	for _, m := range testenv.Manifests(t, shippedExample(t, "permissions/terraform.yaml")) {
		namespace, found := map[string]string{"helm-values": values, "argocd": argocd}[m.GetNamespace()]
		name := "helmbridge-terraform"
		if !found {
			namespace, name = workloads, name+"-workloads"
		}
		listed := objectsOfKind[rbacv1.Role](t, string(testenv.Must(m.MarshalJSON())(t)), m.GetKind())[0]
		role := testenv.Must(cluster.Client.RbacV1().Roles(namespace).Get(t.Context(), name, metav1.GetOptions{}))(t)
		binding := testenv.Must(cluster.Client.RbacV1().RoleBindings(namespace).Get(t.Context(), name, metav1.GetOptions{}))(t)
		if !reflect.DeepEqual(role.Rules, listed.Rules) || binding.RoleRef.Name != name || len(binding.Subjects) != 2 {
			t.Errorf("in %s, %+v are granted by %+v", namespace, role.Rules, binding)
		}
	}

	p.OK("destroy", "-auto-approve")
	if testenv.Must(cluster.Client.CoreV1().Namespaces().Get(t.Context(), values, metav1.GetOptions{}))(t).DeletionTimestamp != nil {
		t.Error("the values namespace was deleted")
	}
	testenv.Check(t, cluster.Client.CoreV1().Namespaces().Delete(t.Context(), values, metav1.DeleteOptions{}))
}
