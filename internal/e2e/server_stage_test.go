package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// served is a server with namespaces of its own, and no Argo CD. TestArgoCDServer and its siblings show what it does to Applications.
type served struct {
	*testenv.Server
	t              *testing.T
	cluster        *testenv.Cluster
	values, argocd string
	apps           testenv.Applications
}

func newServed(t *testing.T, cluster *testenv.Cluster, values, chartValues string) *served {
	s := &served{t: t, cluster: cluster, values: values, argocd: cluster.Namespace(t)}
	s.apps = cluster.Applications(t, s.argocd)
	s.Server = testenv.NewServer(t, cluster, testenv.ServerOptions{
		ArgoCDNamespace: s.argocd, ValuesNamespace: values, Values: "gitProjects: [shop]\n" + chartValues,
	})
	return s
}

func startServed(t *testing.T, chartValues string) *served {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	s := newServed(t, cluster, cluster.Namespace(t), chartValues)
	s.start()
	return s
}

func (s *served) start() {
	s.t.Helper()
	testenv.Check(s.t, s.Start(s.t.Context(), testenv.ServerWatches, testenv.ServerAnnounced))
}

func (s *served) record() *protocol.Record {
	return testenv.Must(protocol.ReadRecord(s.t.Context(), kubeClient(s.cluster), s.values))(s.t)
}

// awaitRefresh waits until the server has asked for a refresh of an Application, and takes the request away.
func awaitRefresh(t *testing.T, apps testenv.Applications, name string) {
	t.Helper()
	testenv.Eventually(t, name+" is asked to refresh", func() bool { return apps.Get(name).GetAnnotations()[testenv.RefreshAnnotation] != "" })
	apps.Merge(name, "metadata: {annotations: {argocd.argoproj.io/refresh: null}}")
}

// put writes a ConfigMap as a person would, and returns its commit.
func (s *served) put(name, value, projects string) string {
	s.t.Helper()
	return putConfigMap(s.t, s.cluster, s.values, name, "value: "+value+"\n", projects)
}

func putConfigMap(t *testing.T, cluster *testenv.Cluster, namespace, name, values, projects string) string {
	t.Helper()
	body := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {%s: %q}}\ndata: {values.yaml: %q}",
		name, argocd.ProjectsAnnotation, projects, values)
	testenv.Must(cluster.Client.CoreV1().ConfigMaps(namespace).Patch(t.Context(), name, types.ApplyPatchType, []byte(body), asKubectl))(t)
	return gitcommit.New(map[string][]byte{"values.yaml": []byte(values)}).ID
}

var asKubectl = metav1.PatchOptions{FieldManager: "kubectl", Force: new(true)}

func (s *served) putSecret(name, value string) {
	s.t.Helper()
	body := fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, annotations: {%s: shop}}\nstringData: {values.yaml: %q}",
		name, argocd.ProjectsAnnotation, value)
	testenv.Must(s.cluster.Client.CoreV1().Secrets(s.values).Patch(s.t.Context(), name, types.ApplyPatchType, []byte(body), asKubectl))(s.t)
}

func (s *served) mergeConfigMap(name, patch string) {
	s.t.Helper()
	body := testenv.Must(testenv.Manifests(s.t, patch)[0].MarshalJSON())(s.t)
	testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.values).Patch(s.t.Context(), name, types.MergePatchType, body, metav1.PatchOptions{}))(s.t)
}

func (s *served) gitSources(names ...string) string {
	var files, refs []string
	for i, name := range names {
		files = append(files, fmt.Sprintf("$r%d/values.yaml", i))
		refs = append(refs, fmt.Sprintf("{repoURL: %q, ref: r%d}", s.Repository("shop", name), i))
	}
	return fmt.Sprintf("sources: [{repoURL: 'https://charts.example', chart: shop, targetRevision: 1.0.0, helm: {valueFiles: [%s]}}, %s]",
		strings.Join(files, ", "), strings.Join(refs, ", "))
}

// sidecarSource takes entries such as "configMap: {name: infra}".
func sidecarSource(entries ...string) string {
	return fmt.Sprintf("source: {repoURL: 'https://charts.example', chart: shop, targetRevision: 1.0.0, "+
		"plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}", "- "+strings.Join(entries, "\n- "))
}

// addApp creates an automated Application in the project shop.
func (s *served) addApp(name, sources string) {
	s.t.Helper()
	s.cluster.Submit(s.t, s.argocd, fmt.Sprintf(
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s}, spec: {project: shop, syncPolicy: {automated: {}}, %s}}", name, sources))
}

func (s *served) awaitMetric(line string) {
	s.t.Helper()
	testenv.Eventually(s.t, "the metrics have "+line, func() bool {
		_, metrics := s.Get(s.t.Context(), "/metrics")
		return strings.Contains(metrics, "\n"+line+"\n")
	})
}

func kubeClient(cluster *testenv.Cluster) *kube.Client {
	return kube.New(kube.Config{Paths: []string{cluster.Kubeconfig}})
}
