//go:build argocd

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// The addresses that the manual's examples write.
const (
	exampleServer = "http://helmbridge.argocd.svc"
	exampleCharts = "https://stefanprodan.github.io/podinfo"
	exampleGit    = "https://git.example/gitops.git"
)

// TestArgoCDInstall runs the examples that install the server with its module.
func TestArgoCDInstall(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	// No Service has an address here. With the server as its proxy, Argo CD reaches it under the name that the chart gives it.
	address := fmt.Sprint("127.0.0.1:", testenv.Must(testenv.FreePorts(1))(t)[0])
	a := &argoCD{ArgoCD: testenv.SharedArgoCD(t, "http_proxy=http://"+address)}
	a.serveCharts(t)
	a.run(t, []namedScenario{
		{"quick-start", func(s *argoScenario) { newInstallScenario(s, address).quickStart() }},
		{"released-quick-start", func(s *argoScenario) { newInstallScenario(s, address).releasedQuickStart() }},
		{"new-cluster", func(s *argoScenario) { newInstallScenario(s, address).newCluster() }},
	})
}

type installScenario struct {
	*argoScenario
	address string
	pod     *testenv.Server
}

// newInstallScenario takes the values namespace out of the cluster.
func newInstallScenario(s *argoScenario, address string) *installScenario {
	testenv.WriteFiles(s.t, s.terraform.Home, map[string]string{".kube/config": string(testenv.Must(os.ReadFile(s.Kubeconfig))(s.t))})
	namespaces := s.Client.CoreV1().Namespaces()
	testenv.Check(s.t, namespaces.Delete(s.t.Context(), "helm-values", metav1.DeleteOptions{}))
	namespace := testenv.Must(namespaces.Get(s.t.Context(), "helm-values", metav1.GetOptions{}))(s.t)
	namespace.Spec.Finalizers = nil
	testenv.Must(namespaces.Finalize(s.t.Context(), namespace, metav1.UpdateOptions{}))(s.t)
	return &installScenario{argoScenario: s, address: address}
}

// install applies with an image, and meanwhile runs the Deployment that Helm waits for.
func (s *installScenario) install(image string) {
	s.t.Helper()
	s.terraform.Write("terraform.tfvars", fmt.Sprintf("image = %q", image))
	var output string
	ended := make(chan error, 1)
	go func() {
		var err error
		output, err = s.terraform.Run(s.t.Context(), "apply", "-auto-approve")
		ended <- err
	}()
	var deployment *appsv1.Deployment
	testenv.Eventually(s.t, "Helm has installed "+image, func() bool {
		if len(ended) > 0 {
			s.t.Fatalf("the apply did not wait for the server: %v", <-ended)
		}
		var err error
		deployment, err = s.Client.AppsV1().Deployments("argocd").Get(s.t.Context(), "helmbridge", metav1.GetOptions{})
		return err == nil && deployment.Spec.Template.Spec.Containers[0].Image == image
	})
	s.stopPod()
	s.pod = testenv.RollOut(s.t, s.Cluster, deployment, s.address)
	testenv.Check(s.t, <-ended)
	s.quietly(output)
	s.terraform.Converged()
}

func (s *installScenario) stopPod() {
	if s.pod != nil {
		testenv.Check(s.t, s.pod.Terminate())
		s.pod = nil
	}
}

// destroy leaves the values namespace, since other states may publish there.
func (s *installScenario) destroy() {
	s.terraform.OK("destroy", "-auto-approve")
	if namespace := testenv.Must(s.Client.CoreV1().Namespaces().Get(s.t.Context(), "helm-values", metav1.GetOptions{}))(s.t); namespace.DeletionTimestamp != nil {
		s.t.Error("the values namespace was deleted")
	}
}

func (s *installScenario) application() string {
	return strings.Replace(shippedExample(s.t, "quick-start/application.yaml"), exampleCharts, s.classic, 1)
}

func (s *installScenario) shows(message string) {
	s.t.Helper()
	s.await("podinfo", "shows "+message, func() bool {
		return strings.Contains(s.live("podinfo").Data["values"], message) && s.is("podinfo", "Synced")
	})
}

func (s *installScenario) quickStart() {
	copyExample(s.t, s.terraform, filepath.Join(examplesDir, "quick-start"))
	s.terraform.OK("init")
	s.install("registry.example/helmbridge:1")
	s.Submit(s.t, "", s.application())
	s.shows("Hello from Terraform")
	s.terraform.Converged()

	write := func(message, more string) {
		edit := strings.NewReplacer("Hello from Terraform", message, "argocd_projects", more+"\nargocd_projects")
		s.terraform.Write("main.tf", withServerModule(s.t, s.terraform, edit.Replace(shippedExample(s.t, "quick-start/main.tf"))))
	}
	write("Changed", "")
	s.quietly(s.terraform.OK("apply", "-auto-approve"))
	s.shows("Changed")

	// One apply brings back both a server that was removed and a change that waits for it.
	s.stopPod()
	testenv.Must(runHelm(s.Kubeconfig, "", "uninstall", "helmbridge", "--namespace", "argocd"))(s.t)
	write("Reinstalled", untilHealthy)
	s.install("registry.example/helmbridge:2")
	testenv.Contains(s.t, s.live("podinfo").Data["values"], "Reinstalled")
	s.removeApplications()
	s.destroy()
}

// releasedQuickStart moves from the quick start that had no module to the present one, which must keep the server and its login.
func (s *installScenario) releasedQuickStart() {
	chart := filepath.Join(s.terraform.Dir, "../server")
	testenv.Check(s.t, os.CopyFS(chart, os.DirFS(filepath.Join(examplesDir, "server"))))
	testenv.WriteFiles(s.t, chart, map[string]string{"Chart.yaml": "{apiVersion: v2, name: helmbridge, version: 0.2.0, appVersion: 0.2.0}"})
	testenv.Check(s.t, os.Remove(filepath.Join(s.terraform.Dir, "versions.tf")))
	s.terraform.Write("main.tf", string(testenv.Must(os.ReadFile("testdata/released/quick-start.tf"))(s.t)))
	s.terraform.OK("init")
	s.install("registry.example/helmbridge:1")
	login := func() string {
		return string(testenv.Must(s.Client.CoreV1().Secrets("argocd").Get(s.t.Context(), "helmbridge-login", metav1.GetOptions{}))(s.t).Data["password"])
	}
	before := login()

	copyExample(s.t, s.terraform, filepath.Join(examplesDir, "quick-start"))
	s.terraform.OK("init")
	s.install("registry.example/helmbridge:2")
	if login() != before {
		s.t.Error("the server was installed anew")
	}
	s.destroy()
}

// newCluster plans while the cluster's address is unknown. Argo CD runs as processes, so another chart stands for its own.
func (s *installScenario) newCluster() {
	copyExample(s.t, s.terraform, filepath.Join(examplesDir, "new-cluster"))
	s.terraform.Write("main.tf", strings.NewReplacer(
		exampleGit, gitRepository(s.t, map[string]string{"apps/podinfo.yaml": s.application()}),
		"https://argoproj.github.io/argo-helm", s.classic, `"argo-cd"`, `"podinfo"`,
	).Replace(withServerModule(s.t, s.terraform, shippedExample(s.t, "new-cluster/main.tf"))))
	s.terraform.Write("cluster.tf", fmt.Sprintf(`
		resource "terraform_data" "cluster" { input = %q }
		provider "helm" { kubernetes = { config_path = terraform_data.cluster.output } }
		provider "helmbridge" { kubernetes = { config_path = terraform_data.cluster.output } }`, s.Kubeconfig))
	s.terraform.OK("init")
	s.install("registry.example/helmbridge:1")
	s.shows("A new cluster")
	s.terraform.Converged()
	s.destroy()
}

// TestArgoCDRecipes runs the examples of the manual's recipes.
func TestArgoCDRecipes(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"promotion", (*argoScenario).promotion},
		{"plain-manifests", (*argoScenario).plainManifests},
	})
}

func (s *argoScenario) promotion() {
	main := shippedExample(s.t, "promotion/main.tf")
	share := func(values string) { s.terraform.Write("terraform.tfvars", "shared = { hooks = [], "+values+" }") }
	share(`tag = "1"`)
	s.terraform.Apply(main)
	stages := []string{"shop-staging", "shop-production"}
	for _, name := range stages {
		s.Submit(s.t, "", argoApplication(name, s.readingByGit(name)))
	}
	s.has("1", stages...)

	// The chart's schema refuses this pin. A second apply must not take staging for done.
	share(`tag = "2", pin = "x"`)
	for range 2 {
		testenv.Contains(s.t, s.applyFails(main), "Error: Application argocd/shop-staging: failed")
		production := testenv.Must(s.Client.CoreV1().ConfigMaps("helm-values").Get(s.t.Context(), "shop-production", metav1.GetOptions{}))(s.t)
		testenv.Contains(s.t, production.Data["values.yaml"], `tag: "1"`)
	}
	share(`tag = "3"`)
	s.quietly(s.terraform.Apply(main))
	s.hasNow("3", stages...)
	s.terraform.Converged()
}

const shopDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: shop, image: "shop:1", envFrom: [{configMapRef: {name: shop-settings}}]}]}
`

func (s *argoScenario) plainManifests() {
	main := shippedExample(s.t, "plain-manifests/main.tf")
	s.quietly(s.terraform.Apply(main))
	git := gitRepository(s.t, map[string]string{"shop/deployment.yaml": fmt.Sprintf(shopDeployment, "plain")})
	sources := strings.NewReplacer(exampleGit, git, exampleServer, s.server.URL).Replace(shippedExample(s.t, "plain-manifests/sources.yaml"))
	spec := argoSpec("default", "sources: "+string(testenv.Must(yaml.YAMLToJSON([]byte(strings.TrimPrefix(sources, "sources:"))))(s.t)), syncAuto)
	s.Submit(s.t, "", argoApplication("plain", spec))
	s.await("plain", "is deployed", func() bool {
		return s.live("shop-settings").Data["DATABASE_HOST"] == "db-1.example" && s.deployment("plain") != nil && s.is("plain", "Synced")
	})

	s.configure(`preview = "enforce"`)
	output := s.terraform.Apply(strings.NewReplacer("db-1", "db-2", "argocd_projects", untilSynced+"\nargocd_projects").Replace(main))
	testenv.Contains(s.t, output, "~ ConfigMap default/shop-settings: data.DATABASE_HOST")
	lacksAll(s.t, output, "overridden")
	testenv.Contains(s.t, s.live("shop-settings").Data["DATABASE_HOST"], "db-2.example")
	s.terraform.Converged()
}
