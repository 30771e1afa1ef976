//go:build argocd

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// argoCD is a running Argo CD with the sidecar and the server, and the chart in testdata in each kind of repository.
type argoCD struct {
	*testenv.ArgoCD
	classic, registry, git string
	server                 *testenv.Server
	// restricted is a kubeconfig with exactly the rules that the manual lists for Terraform.
	restricted string
	workloads  *workloadLog
}

const argoCDRegistry = `
apiVersion: v1
kind: Secret
metadata: {name: registry, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {name: registry, type: helm, url: %q, enableOCI: "true", insecureOCIForceHttp: "true"}
`

func startArgoCD(t *testing.T, env ...string) *argoCD {
	a := &argoCD{ArgoCD: testenv.SharedArgoCD(t, env...)}
	a.serveCharts(t)
	a.Submit(t, "argocd", fmt.Sprintf(argoCDRegistry, a.registry))
	a.Submit(t, "argocd", shippedExample(t, "argocd-applicationset/cluster.yaml"))
	testenv.WriteFiles(t, a.KeysDir, map[string]string{"default.age": testenv.ReadEncrypted(t, "age1.key"), "other.age": testenv.ReadEncrypted(t, "age2.key")})
	a.workloads = watchWorkloads(t, a.Cluster)
	a.restricted = a.KubeconfigFor(t, a.terraformAccount(t))
	a.server = testenv.NewServer(t, a.Cluster, testenv.ServerOptions{
		ArgoCDNamespace: "argocd", ValuesNamespace: "helm-values",
		Values: "{gitProjects: [default], applicationNamespaces: [team-*], sidecar: {enabled: true}}",
	})
	testenv.Check(t, a.server.Start(t.Context(), testenv.ServerWatches, testenv.ServerAnnounced))
	return a
}

// terraformAccount returns the token of an account that has the Roles of examples/permissions.
func (a *argoCD) terraformAccount(t *testing.T) string {
	a.Submit(t, "", shippedExample(t, "permissions/terraform.yaml"))
	a.Submit(t, "default", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: terraform}}")
	for _, namespace := range []string{"argocd", "helm-values"} {
		a.Submit(t, namespace, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: terraform},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: terraform}, subjects: [{kind: ServiceAccount, name: terraform, namespace: default}]}`)
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	return testenv.Must(a.Client.CoreV1().ServiceAccounts("default").CreateToken(t.Context(), "terraform", request, metav1.CreateOptions{}))(t).Status.Token
}

func (a *argoCD) serveCharts(t *testing.T) {
	classic := testenv.Must(chartserver.NewRepository(chartserver.Options{}))(t)
	t.Cleanup(classic.Close)
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}))(t)
	t.Cleanup(registry.Close)
	for _, version := range []string{"6.7.1", "6.7.2"} {
		archive := testenv.Must(chartserver.Pack(argoCDChart, "podinfo", version))(t)
		testenv.Check(t, classic.Add(archive))
		testenv.Check(t, registry.Add(archive))
	}
	a.classic = classic.URL
	a.registry = strings.TrimPrefix(registry.URL, "oci://")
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
