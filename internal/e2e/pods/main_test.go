//go:build pods

// Package pods runs the built image as pods, beside Argo CD from its own chart, and deploys real workloads.
//
// Top-level tests run one after another, and each installs the server that it needs. Their subtests run side by side.
// Every pod of the tests uses Argo CD's image, so the cluster pulls nothing more.
package pods

import (
	"archive/tar"
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const (
	// envImage names the image of this checkout. The cluster must have it, or be able to pull it.
	envImage = "HELMBRIDGE_TEST_IMAGE"
	// envArgoCDChart names a folder with Argo CD's chart, for a machine that cannot reach the chart's repository.
	envArgoCDChart = "HELMBRIDGE_TEST_ARGOCD_CHART"
	// chartsURL is a Git repository inside the cluster, with the content of testdata/repository.
	chartsURL = "git://charts.default.svc/charts.git"
)

func TestMain(m *testing.M) {
	if os.Getenv(testenv.EnvKubeconfig) == "" || os.Getenv(envImage) == "" {
		fmt.Fprintf(os.Stderr, "Set %s to a disposable cluster that runs pods, and %s to the image.\n", testenv.EnvKubeconfig, envImage)
		os.Exit(2)
	}
	// Scenarios mostly wait for pods, so the number of processors is no measure of how many can run.
	_ = flag.Set("test.parallel", "32")
	os.Exit(testenv.Main(m, nil))
}

// platform is the cluster, with Argo CD and the sidecar in the namespace argocd, the namespace helm-values, and chartsURL.
type platform struct {
	*testenv.Cluster
	// image is helmbridge's. shellImage is Argo CD's, which has sh and git.
	image, shellImage string
}

var (
	platformOnce  sync.Once
	readyPlatform *platform
)

// sharedPlatform sets the platform up for the first test that asks. It has no server.
func sharedPlatform(t *testing.T) *platform {
	t.Helper()
	platformOnce.Do(func() {
		p := &platform{Cluster: testenv.SharedCluster(t), image: os.Getenv(envImage)}
		p.installArgoCD(t)
		p.serveCharts(t)
		readyPlatform = p
	})
	if readyPlatform == nil {
		t.Fatal("the platform could not be set up; see the first test")
	}
	return readyPlatform
}

// helm runs Helm at the top of the checkout. It also serves in a test's clean-up.
func (p *platform) helm(t *testing.T, args ...string) {
	t.Helper()
	cmd := exec.Command("helm", args...)
	cmd.Dir = testenv.Root()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+p.Kubeconfig)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("helm %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

var releasedImage = regexp.MustCompile(`ghcr\.io/helmbridge/helmbridge:[\w.-]+`)

// installArgoCD keeps the settings of a release named argocd that the cluster already has, such as its images.
func (p *platform) installArgoCD(t *testing.T) {
	if err := p.Create(t.Context(), "", "{apiVersion: v1, kind: Namespace, metadata: {name: helm-values}}"); !apierrors.IsAlreadyExists(err) {
		testenv.Check(t, err)
	}
	sidecar := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "examples/sidecar/values.yaml")))(t)
	dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{"sidecar.yaml": releasedImage.ReplaceAllLiteralString(string(sidecar), p.image)})
	chart := []string{"argo-cd", "--repo", "https://argoproj.github.io/argo-helm", "--version", "10.1.1"}
	if folder := os.Getenv(envArgoCDChart); folder != "" {
		chart = []string{folder}
	}
	p.helm(t, append([]string{
		"upgrade", "--install", "--reuse-values", "--namespace", "argocd", "--create-namespace", "--wait", "--timeout", "10m",
		"--values", filepath.Join(dir, "sidecar.yaml"), "--set", "global.networkPolicy.create=true", "argocd",
	}, chart...)...)
	repoServer := testenv.Must(p.Client.AppsV1().Deployments("argocd").Get(t.Context(), "argocd-repo-server", metav1.GetOptions{}))(t)
	p.shellImage = repoServer.Spec.Template.Spec.Containers[0].Image
}

// serveCharts replaces what an earlier run has left.
func (p *platform) serveCharts(t *testing.T) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	testenv.Check(t, archive.AddFS(os.DirFS("testdata/repository")))
	testenv.Check(t, archive.Close())
	content := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: testenv.RandomName()}, BinaryData: map[string][]byte{"charts.tar": packed.Bytes()}}
	testenv.Must(p.Client.CoreV1().ConfigMaps("default").Create(t.Context(), content, metav1.CreateOptions{}))(t)
	p.helm(t, "upgrade", "--install", "--wait", "charts", "internal/e2e/pods/testdata/git-server", "--namespace", "default",
		"--set-string", "image="+p.shellImage+",configMap="+content.Name)
}

// installServer installs the server for both routes, until the test ends.
func (p *platform) installServer(t *testing.T) {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			p.logServer(t)
		}
		p.removeServer(t)
	})
	p.helm(t, "upgrade", "--install", "helmbridge", "examples/server", "--namespace", "argocd", "--wait",
		"--set", "image="+p.image+",gitProjects={default},sidecar.enabled=true")
}

func (p *platform) removeServer(t *testing.T) {
	p.helm(t, "uninstall", "helmbridge", "--namespace", "argocd", "--ignore-not-found", "--wait", "--cascade", "foreground")
	_ = p.Client.CoordinationV1().Leases("helm-values").Delete(context.Background(), "helmbridge-server", metav1.DeleteOptions{})
}

func (p *platform) logServer(t *testing.T) {
	pods := p.Client.CoreV1().Pods("argocd")
	servers := testenv.Must(pods.List(context.Background(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=helmbridge"}))(t)
	for _, pod := range servers.Items {
		log, _ := pods.GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(30))}).DoRaw(context.Background())
		t.Logf("%s:\n%s", pod.Name, log)
	}
}
