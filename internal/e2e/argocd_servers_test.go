//go:build argocd

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

const (
	envArgoCD     = "HELMBRIDGE_ARGOCD"
	envArgoCDCRDs = "HELMBRIDGE_ARGOCD_CRDS"
	// envArgoCDPath comes first on Argo CD's PATH, for its own helm and git-verify-wrapper.sh.
	envArgoCDPath = "HELMBRIDGE_ARGOCD_PATH"
	envIsolated   = "HELMBRIDGE_ARGOCD_ISOLATED"
)

// argoCDEnviron is taken before TestMain moves HOME, so that a second run finds Go's caches.
var argoCDEnviron = os.Environ()

// rerunIsolated runs the test in a network namespace of its own, and reports
// false when this is that run. Argo CD's controller listens on every address.
func rerunIsolated(t *testing.T) bool {
	if os.Getenv(envIsolated) != "" {
		for _, link := range testenv.Must(net.Interfaces())(t) {
			if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
				t.Fatalf("the interface %s is up, but only loopback may be", link.Name)
			}
		}
		return false
	}
	args := []string{"--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v"}
	pattern := "^" + t.Name() + "$"
	for _, arg := range os.Args[1:] {
		if _, subtests, found := strings.Cut(arg, "/"); found && strings.HasPrefix(arg, "-test.run=") {
			pattern += "/" + subtests
		} else if strings.HasPrefix(arg, "-test.timeout=") {
			args = append(args, arg)
		}
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append(args, "-test.run="+pattern)...)
	cmd.Env = slices.Concat(argoCDEnviron, []string{envIsolated + "=1", testenv.EnvKubeconfig + "="})
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	testenv.Check(t, cmd.Run())
	return true
}

// argoCD is a running Argo CD with the sidecar, and the chart in testdata in each kind of repository.
type argoCD struct {
	*testenv.Cluster
	classic, registry, git string
}

const argoCDSettings = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}, stringData: {server.secretkey: test}}
---
apiVersion: v1
kind: Secret
metadata: {name: registry, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: registry, type: helm, url: %q, enableOCI: "true", insecureOCIForceHttp: "true"}
`

const argoCDProject = `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: %s}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

func startArgoCD(t *testing.T) *argoCD {
	a := &argoCD{Cluster: testenv.SharedCluster(t)}
	a.serveCharts(t)
	for _, path := range testenv.Must(filepath.Glob(filepath.Join(os.Getenv(envArgoCDCRDs), "app*.yaml")))(t) {
		a.Submit(t, "", string(testenv.Must(os.ReadFile(path))(t)))
	}
	a.Submit(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}\n---\n"+shippedExample(t, "sidecar/rbac.yaml"))
	a.Applications(t, "argocd")
	testenv.Eventually(t, "the CRDs are served", func() bool {
		served, err := a.Client.Discovery().ServerResourcesForGroupVersion("argoproj.io/v1alpha1")
		return err == nil && len(slices.DeleteFunc(served.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })) == 3
	})
	a.Submit(t, "argocd", fmt.Sprintf(argoCDSettings, a.registry))
	a.Submit(t, "argocd", shippedExample(t, "argocd-applicationset/cluster.yaml"))
	for _, project := range []string{"default", "other"} {
		a.Submit(t, "argocd", fmt.Sprintf(argoCDProject, project))
	}
	a.startServers(t)
	a.finishForegroundDeletions(t)
	return a
}

func (a *argoCD) serveCharts(t *testing.T) {
	archive := testenv.Must(chartserver.Pack(argoCDChart, "podinfo", "6.7.1"))(t)
	classic := testenv.Must(chartserver.NewRepository(chartserver.Options{}))(t)
	t.Cleanup(classic.Close)
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}))(t)
	t.Cleanup(registry.Close)
	testenv.Check(t, classic.Add(archive))
	testenv.Check(t, registry.Add(archive))
	a.classic, a.registry = classic.URL, strings.TrimPrefix(registry.URL, "oci://")
	a.git = gitRepository(t, map[string]string{"env/prod.yaml": "fromGit: true\n", "env/secret.yaml": testenv.ReadEncrypted(t, "age.yaml")})
}

// gitRepository commits files, and the chart as charts/app, and returns the URL.
func gitRepository(t *testing.T, files map[string]string) string {
	dir := testenv.WriteFiles(t, t.TempDir(), files)
	testenv.Check(t, os.CopyFS(filepath.Join(dir, "charts/app"), os.DirFS(argoCDChart)))
	for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"} {
		if output, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, output)
		}
	}
	return "file://" + dir
}

func (a *argoCD) startServers(t *testing.T) {
	// The sockets need a shorter path than t.TempDir gives.
	dir := testenv.Must(os.MkdirTemp("", "argocd"))(t)
	t.Cleanup(func() { os.RemoveAll(dir) })
	admin := strings.Replace(string(testenv.Must(os.ReadFile(a.Kubeconfig))(t)), "    user: test", "    namespace: argocd\n    user: test", 1)
	testenv.WriteFiles(t, dir, map[string]string{
		"kubeconfig": admin, "keys/default.age": testenv.ReadEncrypted(t, "age1.key"), "keys/other.age": testenv.ReadEncrypted(t, "age2.key"),
	})
	testenv.Check(t, os.Symlink(testenv.SharedInstallation(t).Binary, filepath.Join(dir, "helmbridge")))
	ports := testenv.Must(testenv.FreePorts(8))(t)
	address := func(i int) string { return fmt.Sprint("127.0.0.1:", ports[i]) }
	port := func(i int) string { return fmt.Sprint(ports[i]) }
	start := func(name string, env []string, command ...string) {
		home := filepath.Join(dir, name)
		testenv.Check(t, os.Mkdir(home, 0o700))
		path := slices.Concat([]string{dir}, filepath.SplitList(os.Getenv(envArgoCDPath)), filepath.SplitList(os.Getenv("PATH")))
		p := testenv.Must(testenv.StartProcess(home+".log", append(env,
			"PATH="+strings.Join(path, ":"), "HOME="+home, "TMPDIR="+home, "ARGOCD_BINARY_NAME=argocd-"+name,
			"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
			"ARGOCD_PLUGINSOCKFILEPATH="+filepath.Join(dir, "cmp-server"), "ARGOCD_ASK_PASS_SOCK="+filepath.Join(dir, "ask.sock"),
		), command...))(t)
		t.Cleanup(func() {
			if p.Stop(); t.Failed() {
				t.Log(p.Tail())
			}
		})
	}
	listening := func(network, address string) {
		testenv.Eventually(t, address+" listens", func() bool {
			conn, err := net.Dial(network, address)
			return err == nil && conn.Close() == nil
		})
	}
	argocd, asAdmin := os.Getenv(envArgoCD), []string{"KUBECONFIG=" + filepath.Join(dir, "kubeconfig")}
	start("redis", nil, "redis-server", "--bind", "127.0.0.1", "--port", port(0), "--save", "", "--dir", dir)
	start("cmp-server", []string{"KUBECONFIG=" + sidecarKubeconfig(t, a.Cluster, "helm-values"), "HELMBRIDGE_KEYS_DIR=" + filepath.Join(dir, "keys")},
		argocd, "--config-dir-path", filepath.Join(testenv.Root(), "examples/sidecar"))
	start("repo-server", nil, argocd, "--address", "127.0.0.1", "--port", port(1), "--metrics-address", "127.0.0.1", "--metrics-port", port(2), "--redis", address(0))
	listening("tcp", address(0))
	listening("tcp", address(1))
	listening("unix", filepath.Join(dir, "cmp-server/helmbridge.sock"))
	start("application-controller", asAdmin, argocd, "-n", "argocd", "--redis", address(0), "--repo-server", address(1), "--commit-server", address(3), "--metrics-port", port(4))
	start("applicationset-controller", asAdmin, argocd, "-n", "argocd", "--argocd-repo-server", address(1), "--metrics-addr", address(5), "--probe-addr", address(6), "--webhook-addr", address(7))
}

// finishForegroundDeletions does the garbage collector's part for ConfigMaps, which have no dependents.
func (a *argoCD) finishForegroundDeletions(t *testing.T) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			changes, err := a.Client.CoreV1().ConfigMaps("").Watch(ctx, metav1.ListOptions{})
			if err != nil {
				continue
			}
			for change := range changes.ResultChan() {
				if o, ok := change.Object.(metav1.Object); ok && slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) {
					_, _ = a.Client.CoreV1().ConfigMaps(o.GetNamespace()).Patch(ctx, o.GetName(), types.StrategicMergePatchType,
						[]byte(`{"metadata":{"$deleteFromPrimitiveList/finalizers":["foregroundDeletion"]}}`), metav1.PatchOptions{})
				}
			}
		}
	})
}
