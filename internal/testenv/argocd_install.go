package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	adminKubeconfig   = "kubeconfig"
	sidecarKubeconfig = "sidecar-kubeconfig"
)

const argoCDSettings = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}, stringData: {server.secretkey: test}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: argocd-repo-server}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {redis.server: %q}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-redis}, stringData: {auth: %q}}
`

const openProject = `---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: %s}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["team-*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// ArgoCDResource names one of Argo CD's resources, such as applicationsets.
func ArgoCDResource(plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: plural}
}

// SharedArgoCD starts Argo CD on the test binary's cluster, until the test ends. Call RerunIsolated first.
func SharedArgoCD(t testing.TB, env ...string) *ArgoCD {
	t.Helper()
	a := Must(StartArgoCD(t.Context(), SharedCluster(t), SharedInstallation(t).Binary, env...))(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(a.Logs())
		}
		a.Close()
	})
	return a
}

// install creates what Argo CD needs in the cluster, and writes the components' kubeconfigs.
func (a *ArgoCD) install(ctx context.Context) error {
	if err := a.Create(ctx, "", "{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}"); err != nil {
		return err
	}
	sidecarRole, err := os.ReadFile(filepath.Join(Root(), "examples/sidecar/rbac.yaml"))
	if err != nil {
		return err
	}
	if err := errors.Join(a.InstallArgoCDKinds(ctx), a.Create(ctx, "", string(sidecarRole))); err != nil {
		return err
	}
	settings := fmt.Sprintf(argoCDSettings, a.Redis, RedisPassword) + fmt.Sprintf(openProject, "default") + fmt.Sprintf(openProject, "other")
	if err := a.Create(ctx, "argocd", settings); err != nil {
		return err
	}
	return errors.Join(a.writeAdminKubeconfig(), a.writeSidecarKubeconfig(ctx))
}

func (a *ArgoCD) writeAdminKubeconfig() error {
	config, err := clientcmd.LoadFromFile(a.Kubeconfig)
	if err != nil {
		return err
	}
	config.Contexts[config.CurrentContext].Namespace = "argocd"
	return clientcmd.WriteToFile(*config, filepath.Join(a.dir, adminKubeconfig))
}

func (a *ArgoCD) writeSidecarKubeconfig(ctx context.Context) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	login, err := a.Client.CoreV1().ServiceAccounts("argocd").CreateToken(ctx, "argocd-repo-server", request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	server := clientcmdapi.Cluster{Server: a.Config.Host, CertificateAuthorityData: a.Config.CAData}
	return writeKubeconfig(filepath.Join(a.dir, sidecarKubeconfig), server, clientcmdapi.AuthInfo{Token: login.Status.Token})
}

// finishForegroundDeletions does the garbage collector's part for ConfigMaps, which have no dependents.
func (a *ArgoCD) finishForegroundDeletions(ctx context.Context) {
	release := []byte(`{"metadata":{"$deleteFromPrimitiveList/finalizers":["foregroundDeletion"]}}`)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		changes, err := a.Client.CoreV1().ConfigMaps("").Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return
		}
		for change := range changes.ResultChan() {
			if o, ok := change.Object.(metav1.Object); ok && slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) {
				_, _ = a.Client.CoreV1().ConfigMaps(o.GetNamespace()).Patch(ctx, o.GetName(), types.StrategicMergePatchType, release, metav1.PatchOptions{})
			}
		}
	}, 50*time.Millisecond)
}
