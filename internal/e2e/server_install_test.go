package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func templateServerChart(values string) (string, error) {
	return runHelm("", values, "template", "helmbridge", serverChart, "--namespace", "argocd", "--values", "-", "--kube-version", "1.30.0")
}

var serverChart = filepath.Join(examplesDir, "server")

// runHelm returns what Helm printed, which an error holds too.
func runHelm(kubeconfig, stdin string, args ...string) (string, error) {
	helm := exec.Command("helm", args...)
	helm.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	helm.Stdin = strings.NewReader(stdin)
	output, err := helm.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("helm %s: %w\n%s", args[0], err, output)
	}
	return string(output), err
}

func TestServerChart(t *testing.T) {
	testenv.NeedsTools(t)
	t.Parallel()
	manifests := testenv.Must(templateServerChart("gitProjects: [shop]"))(t)
	if strings.Contains(manifests, "[secrets]") || strings.Contains(manifests, "ClusterRole") {
		t.Errorf("by default it may read Secrets, or act in the whole cluster:\n%s", manifests)
	}
	deployment := objectOfKind[appsv1.Deployment](t, manifests)
	pod := deployment.Spec.Template
	container := pod.Spec.Containers[0]
	security := container.SecurityContext
	if pod.Spec.SecurityContext != nil || security.RunAsUser != nil || !*security.RunAsNonRoot || !*security.ReadOnlyRootFilesystem {
		t.Errorf("it runs with %+v", security)
	}
	login := objectOfKind[corev1.Secret](t, manifests)
	mounted := pod.Spec.Volumes[0].Secret.SecretName == login.Name
	if login.StringData["url"] != "http://helmbridge.argocd.svc/" || len(login.StringData["password"]) < 32 || !mounted {
		t.Errorf("the login is %+v", login)
	}
	if !slices.Contains(container.Args, "--password-file="+container.VolumeMounts[0].MountPath+"/"+pod.Spec.Volumes[0].Secret.Items[0].Path) {
		t.Errorf("the arguments %q do not name the mounted password", container.Args)
	}
	labels := fmt.Sprint(pod.Labels)
	service := objectOfKind[corev1.Service](t, manifests)
	policy := objectOfKind[networkingv1.NetworkPolicy](t, manifests)
	if fmt.Sprint(service.Spec.Selector) != labels || fmt.Sprint(policy.Spec.PodSelector.MatchLabels) != labels {
		t.Error("the Service or the NetworkPolicy does not select the pod")
	}

	if *deployment.Spec.Replicas != 2 || container.Lifecycle.PreStop == nil || len(pod.Spec.TopologySpreadConstraints) == 0 {
		t.Errorf("it would not outlast a pod: %+v", deployment.Spec)
	}
	if budget := objectOfKind[policyv1.PodDisruptionBudget](t, manifests); fmt.Sprint(budget.Spec.Selector.MatchLabels) != labels {
		t.Error("the disruption budget does not select the pod")
	}
	testenv.Contains(t, shippedExample(t, "server/Chart.yaml"), "appVersion: "+strings.TrimPrefix(container.Image, "ghcr.io/helmbridge/helmbridge:"))

	other := testenv.Must(templateServerChart(`{applicationNamespaces: ["team-*"], tlsSecret: tls, login: {existingSecret: mine},
		sidecar: {enabled: true, redisNetworkPolicy: always}, priorityClassName: high, networkPolicy: {repoServerPods: [gitops-repo-server]}}`))(t)
	objectOfKind[rbacv1.ClusterRoleBinding](t, other)
	testenv.Contains(t, other, "--url=https://helmbridge.argocd.svc", "port: 443", "scheme: HTTPS", `secretName: "mine"`,
		"--watch-secrets=true", `name: "helmbridge-redis"`, `priorityClassName: "high"`, "gitops-repo-server")

	// The API server checks the rest. The other objects are created for each test of the server.
	cluster := testenv.SharedCluster(t)
	for _, deployment := range []appsv1.Deployment{deployment, objectOfKind[appsv1.Deployment](t, other)} {
		deployment.Namespace = cluster.Namespace(t)
		create := cluster.Client.AppsV1().RESTClient().Post().Namespace(deployment.Namespace).Resource("deployments")
		testenv.Check(t, create.Param("dryRun", "All").Body(&deployment).Do(t.Context()).Error())
	}

	for values, cause := range map[string]string{"valuesNamespace: argocd": "a namespace of its own", "gitProject: [shop]": "gitProject"} {
		output, err := templateServerChart(values)
		if err == nil {
			t.Errorf("%s was accepted", values)
		}
		testenv.Contains(t, output, cause)
	}
	output, _ := runHelm("", "", "template", serverChart, "--kube-version", "1.29.9")
	testenv.Contains(t, output, "requires kubeVersion: >=1.30")
	testenv.Must(runHelm("", "", "template", serverChart, "--kube-version", "1.30.2-eks-1552ad0"))(t)
}

func TestServerFindsApplicationsInOtherNamespaces(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	for _, suffix := range []string{"", "*"} {
		team := cluster.Namespace(t)
		s := newServed(t, cluster, cluster.Namespace(t), fmt.Sprintf("applicationNamespaces: [%q]", team+suffix))
		if suffix != "" {
			t.Cleanup(func() { removeClusterRole(cluster, "helmbridge-server") })
		}
		s.start()
		cluster.Submit(t, team, fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {project: shop, %s}}",
			s.gitSources("infra")))
		s.put("infra", "1", "shop")
		awaitRefresh(t, cluster.Applications(t, team), "shop")
	}
}

func removeClusterRole(cluster *testenv.Cluster, name string) {
	_ = cluster.Client.RbacV1().ClusterRoleBindings().Delete(context.Background(), name, metav1.DeleteOptions{})
	_ = cluster.Client.RbacV1().ClusterRoles().Delete(context.Background(), name, metav1.DeleteOptions{})
}

func TestServerFromVariablesWithTLS(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	values := cluster.Namespace(t)
	commit := putConfigMap(t, cluster, values, "infra", "a: 1", "shop")
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Check(t, err)
	dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{"cert": string(certificate), "key": string(key), "password": "pw\r\n"})
	address := fmt.Sprint("127.0.0.1:", testenv.Must(testenv.FreePorts(1))(t)[0])
	server := testenv.Must(testenv.StartProcess(filepath.Join(dir, "log"), []string{
		"HELMBRIDGE_LISTEN=" + address, "HELMBRIDGE_URL=https://" + address, "HELMBRIDGE_KUBECONFIG=" + cluster.Kubeconfig,
		"HELMBRIDGE_TLS_CERT=" + dir + "/cert", "HELMBRIDGE_TLS_KEY=" + dir + "/key", "HELMBRIDGE_PASSWORD_FILE=" + dir + "/password",
		"HELMBRIDGE_GIT_PROJECTS=blog, shop", "HELMBRIDGE_ARGOCD_NAMESPACE=" + values, "HELMBRIDGE_VALUES_NAMESPACE=overridden",
	}, testenv.SharedInstallation(t).Binary, "serve", "--values-namespace", values))(t)
	defer server.Stop()
	testenv.Eventually(t, "it is ready", func() bool { return strings.Contains(server.Tail(), testenv.ServerReady) })

	git := exec.Command("git", "ls-remote", "https://argocd:pw@"+address+"/shop/infra.git")
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_SSL_CAINFO=" + dir + "/cert"}
	output, _ := git.CombinedOutput()
	testenv.Contains(t, string(output), commit+" refs/heads/main")
}

func TestServerRefusesWrongSettings(t *testing.T) {
	t.Parallel()
	empty := filepath.Join(testenv.WriteFiles(t, t.TempDir(), map[string]string{"empty": "\n"}), "empty")
	for _, c := range []struct {
		args, env, cause string
		exit             int
	}{
		{args: "--git-projects shop --url http://a", cause: "needs --password-file", exit: 2},
		{args: "--git-projects shop --password-file p", cause: "needs --url", exit: 2},
		{args: "--git-projects team-*", cause: `--git-projects: "team-*" is not a valid name`, exit: 2},
		{args: "--url helmbridge.argocd.svc", cause: "--url must be http:// or https://", exit: 2},
		{args: "--url http://user:" + password + "@a", cause: "with no login", exit: 2},
		{args: "--tls-cert c", cause: "go together", exit: 2},
		{args: "--redis-client-key k", cause: "go together", exit: 2},
		{args: "--redisdb one", cause: "--redisdb must be a database's number", exit: 2},
		{args: "--settle 1h", cause: "--settle must be between 0s and 30s", exit: 2},
		{args: "--application-namespaces team-[", cause: "not a valid pattern", exit: 2},
		{env: "HELMBRIDGE_WATCH_SECRETS=maybe", cause: "HELMBRIDGE_WATCH_SECRETS is not a valid bool", exit: 2},
		{args: "--password-file " + empty, cause: "is empty", exit: 1},
		{args: "--tls-cert " + empty + " --tls-key " + empty, cause: "failed to find any PEM data", exit: 1},
		{cause: "kubeconfig: stat", exit: 1},
	} {
		args := append([]string{"serve", "--listen", "127.0.0.1:0", "--kubeconfig", empty + ".absent"}, strings.Fields(c.args)...)
		cmd := exec.CommandContext(t.Context(), testenv.SharedInstallation(t).Binary, args...)
		cmd.Env = append([]string{}, strings.Fields(c.env)...)
		output, _ := cmd.CombinedOutput()
		testenv.Contains(t, string(output), c.cause)
		if cmd.ProcessState.ExitCode() != c.exit || strings.Contains(string(output), canary) {
			t.Errorf("%s%s exited with %d: %s", c.args, c.env, cmd.ProcessState.ExitCode(), output)
		}
	}
}
