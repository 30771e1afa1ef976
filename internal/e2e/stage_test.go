package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

var demoChart = filepath.Join(testenv.Root(), "examples/demo/chart")

// stage is a Terraform project with a namespace of its own. The cluster comes from KUBE_CONFIG_PATH.
type stage struct {
	*testenv.Project
	cluster   *testenv.Cluster
	t         *testing.T
	namespace string
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	cluster := testenv.SharedCluster(t)
	s := &stage{testenv.NewProject(t), cluster, t, cluster.Namespace(t)}
	s.Env = append(s.Env, "KUBE_CONFIG_PATH="+cluster.Kubeconfig)
	s.configure()
	return s
}

// configure writes the provider block.
func (s *stage) configure(arguments ...string) {
	s.Write("provider.tf", fmt.Sprintf("provider \"helmbridge\" {\n values_namespace = %q\n %s\n}\n", s.namespace, strings.Join(arguments, "\n")))
}

func (s *stage) configMap(name string) *corev1.ConfigMap {
	s.t.Helper()
	return testenv.Must(s.cluster.Client.CoreV1().ConfigMaps(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{}))(s.t)
}

func (s *stage) secret(name string) *corev1.Secret {
	s.t.Helper()
	return testenv.Must(s.cluster.Client.CoreV1().Secrets(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{}))(s.t)
}

func (s *stage) output(name string) string {
	s.t.Helper()
	return s.OK("output", "-raw", name)
}
