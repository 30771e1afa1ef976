package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

const argoCDChart = "testdata/argocd-chart"

func shippedExample(t *testing.T, name string) string {
	t.Helper()
	return string(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "examples", name)))(t))
}

// objectOfKind decodes the object of T's kind in a YAML stream, and refuses unknown fields.
func objectOfKind[T any](t *testing.T, manifests string) (object T) {
	t.Helper()
	kind := reflect.TypeFor[T]().Name()
	for _, m := range testenv.Manifests(t, manifests) {
		if m.GetKind() == kind {
			testenv.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(m.Object, &object, true))
			return object
		}
	}
	t.Fatalf("no %s in:\n%s", kind, manifests)
	return object
}

// sidecarKubeconfig logs in with the shipped Role in namespace, and nothing more.
func sidecarKubeconfig(t *testing.T, cluster *testenv.Cluster, namespace string) string {
	return cluster.KubeconfigFor(t, cluster.Account(t, namespace, objectOfKind[rbacv1.Role](t, shippedExample(t, "sidecar/rbac.yaml")).Rules...))
}

// repoServerStandIn has the parts of Argo CD's repo-server that the sidecar relies on.
const repoServerStandIn = `apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  selector: {matchLabels: {app: repo-server}}
  template:
    metadata: {labels: {app: repo-server}}
    spec:
      containers:
        - {name: argocd-repo-server, image: argocd}
      volumes:
        - {name: var-files, emptyDir: {}}
        - {name: plugins, emptyDir: {}}
`

func kustomizedSidecar(t *testing.T) string {
	dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"base.yaml": repoServerStandIn, "kustomization.yaml": "{namespace: argocd, resources: [base.yaml], components: [sidecar]}",
	})
	testenv.Check(t, os.CopyFS(filepath.Join(dir, "sidecar"), os.DirFS(filepath.Join(testenv.Root(), "examples/sidecar/kustomize"))))
	built := testenv.Must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir))(t)
	return string(testenv.Must(built.AsYaml())(t)) + "---\n" + shippedExample(t, "sidecar/rbac.yaml")
}

// argoCDChartStandIn has the values of the argo-cd chart that the sidecar sets.
func argoCDChartStandIn(t *testing.T) string {
	return testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"Chart.yaml":  "{apiVersion: v2, name: argo-cd, version: 1.0.0}",
		"values.yaml": "repoServer: {extraContainers: [], volumes: []}",
		"templates/_names.tpl": `{{ define "argo-cd.namespace" }}{{ .Release.Namespace }}{{ end }}
{{ define "argo-cd.repoServer.serviceAccountName" }}{{ .Release.Name }}-repo-server{{ end }}`,
		"templates/all.yaml": strings.Replace(repoServerStandIn, "      volumes:", `{{ with .Values.repoServer.extraContainers }}{{ toYaml . | indent 8 }}{{ end }}
      automountServiceAccountToken: {{ .Values.repoServer.automountServiceAccountToken }}
      volumes:
{{ with .Values.repoServer.volumes }}{{ toYaml . | indent 8 }}{{ end }}`, 1) + "{{ range .Values.extraObjects }}\n---\n{{ tpl (toYaml .) $ }}\n{{ end }}",
	})
}

func chartedSidecar(t *testing.T) string {
	dir := argoCDChartStandIn(t)
	valuesFile := filepath.Join(testenv.Root(), "examples/sidecar/values.yaml")
	return string(testenv.Must(exec.Command("helm", "template", "argocd", dir, "-n", "argocd", "-f", valuesFile).Output())(t))
}

func TestPluginInstallation(t *testing.T) {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	var sidecars []corev1.Container
	for name, manifests := range map[string]string{"kustomize": kustomizedSidecar(t), "chart": chartedSidecar(t)} {
		t.Run(name, func(t *testing.T) {
			role, binding := objectOfKind[rbacv1.Role](t, manifests), objectOfKind[rbacv1.RoleBinding](t, manifests)
			wantRules := []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets"}, Verbs: []string{"get"}}}
			if role.Namespace != "helm-values" || !reflect.DeepEqual(role.Rules, wantRules) {
				t.Errorf("the Role is %+v", role)
			}
			wantSubjects := []rbacv1.Subject{{Kind: "ServiceAccount", Name: "argocd-repo-server", Namespace: "argocd"}}
			if binding.Namespace != role.Namespace || binding.RoleRef.Name != role.Name || !slices.Equal(binding.Subjects, wantSubjects) {
				t.Errorf("the RoleBinding is %+v", binding)
			}
			deployment := objectOfKind[appsv1.Deployment](t, manifests)
			pod := deployment.Spec.Template.Spec
			if len(pod.Containers) != 2 || len(pod.Containers[0].VolumeMounts) > 0 {
				t.Fatalf("the repo-server gets the sidecar's token, or is not first: %+v", pod)
			}
			if pod.AutomountServiceAccountToken != nil {
				t.Error("automountServiceAccountToken is set, though other plugins depend on it")
			}
			sidecar := pod.Containers[1]
			if sidecar.SecurityContext.RunAsUser != nil || !*sidecar.SecurityContext.RunAsNonRoot || !*sidecar.SecurityContext.ReadOnlyRootFilesystem {
				t.Errorf("the sidecar runs with %+v", sidecar.SecurityContext)
			}
			mounted := func(path string) corev1.Volume {
				mount := sidecar.VolumeMounts[slices.IndexFunc(sidecar.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == path })]
				return pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
			}
			if mounted("/var/run/secrets/kubernetes.io/serviceaccount").Projected.Sources[0].ServiceAccountToken.Path != "token" ||
				!*mounted("/etc/helmbridge/keys").Secret.Optional || !*mounted("/etc/helmbridge/repositories").Secret.Optional {
				t.Errorf("the volumes are %+v", pod.Volumes)
			}
			sidecars = append(sidecars, sidecar)
			// The API server checks the rest, such as that each mount has a volume.
			deployment.Namespace, deployment.Spec.Replicas = cluster.Namespace(t), new(int32(0))
			dryRun := cluster.Client.AppsV1().RESTClient().Post().Namespace(deployment.Namespace).Resource("deployments").Param("dryRun", "All")
			testenv.Check(t, dryRun.Body(&deployment).Do(t.Context()).Error())
		})
	}
	if len(sidecars) == 2 && !reflect.DeepEqual(sidecars[0], sidecars[1]) {
		t.Errorf("the two sidecars differ:\n%+v\n%+v", sidecars[0], sidecars[1])
	}
}
