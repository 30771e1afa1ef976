//go:build pods

package pods

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// timeline holds the resourceVersion at which each thing first happened. One etcd counts them for all kinds.
type timeline struct {
	mu       sync.Mutex
	versions map[string]string
}

// record notes what is made and deleted in a collection, and the Jobs that complete, until the test ends.
func (l *timeline) record(s *scenario, resource schema.GroupVersionResource, namespace string) {
	// Without a version the watch waits for the API server's cache to catch up, and for a quiet kind that can time out.
	events := testenv.Must(s.Dynamic.Resource(resource).Namespace(namespace).Watch(s.t.Context(), metav1.ListOptions{ResourceVersion: "0"}))(s.t)
	go func() {
		for event := range events.ResultChan() {
			object, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				continue
			}
			what := object.GetKind() + " " + strings.ReplaceAll(object.GetName(), s.name, "NAME")
			switch {
			case event.Type == watch.Added:
				l.note(what+" is made", object.GetResourceVersion())
			case event.Type == watch.Deleted:
				l.note(what+" is gone", object.GetResourceVersion())
			case testenv.Field(object, "status.completionTime") != nil:
				l.note(what+" has run", object.GetResourceVersion())
			}
		}
	}()
}

func (l *timeline) note(what, version string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions[what] == "" {
		l.versions[what] = version
	}
}

func (l *timeline) cameInOrder(t *testing.T, events ...string) {
	t.Helper()
	var before string
	for _, what := range events {
		var version string
		testenv.Eventually(t, what, func() bool {
			l.mu.Lock()
			defer l.mu.Unlock()
			version = l.versions[what]
			return version != ""
		})
		if before != "" && !kube.Newer(version, before) {
			t.Errorf("%q came too early in %q", what, events)
		}
		before = version
	}
}

// TestEnvironment makes a whole environment with one apply, from an Argo CD without a server or an Application, and removes it with one destroy.
func TestEnvironment(t *testing.T) {
	p := sharedPlatform(t)
	s := p.newScenario(t)
	t.Cleanup(func() {
		if t.Failed() {
			p.logServer(t)
		}
		_, _ = s.terraform.Run(context.Background(), "destroy", "-auto-approve")
		p.removeServer(t)
	})
	s.terraform.Write("versions.tf", string(testenv.Must(os.ReadFile("testdata/environment/versions.tf"))(t)))
	s.terraform.Write("main.tf", string(testenv.Must(os.ReadFile("testdata/environment/main.tf"))(t)))
	// A module at an absolute path would be copied away from its chart.
	testenv.Check(t, os.Symlink(testenv.Root(), filepath.Join(s.terraform.Dir, "helmbridge")))
	s.terraform.Write("terraform.tfvars", fmt.Sprintf("name = %q\nkubeconfig = %q\nimage = %q\nshell_image = %q\ncharts = %q\n",
		s.name, s.kubeconfig, p.image, p.shellImage, chartsURL))
	s.terraform.OK("init")

	s.terraform.OK("apply", "-auto-approve")
	s.runsNow("first", "ingress", "alpha", "beta")
	service := testenv.Must(p.Client.CoreV1().Services(s.name).Get(t.Context(), "ingress", metav1.GetOptions{}))(t)
	if read := s.terraform.OK("output", "-raw", "ingress_address"); read != service.Spec.ClusterIP {
		t.Errorf("Terraform has read the address %q, want %q", read, service.Spec.ClusterIP)
	}

	events := &timeline{versions: map[string]string{}}
	events.record(s, testenv.ArgoCDResource("applications"), "argocd")
	events.record(s, schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, "helm-values")
	events.record(s, schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}, s.name)
	if output := s.terraform.OK("destroy", "-auto-approve"); strings.Contains(output, "Warning: ") {
		t.Errorf("the destroy warns:\n%s", afterThePlan(output))
	}
	for _, tenant := range []string{"alpha", "beta"} {
		events.cameInOrder(t, "Job "+tenant+"-migrate is made", "Application NAME-"+tenant+" is gone", "ConfigMap NAME-tenants is gone",
			"Job ingress-migrate is made", "Application NAME-addon-ingress is gone", "Application NAME-addons is gone", "ConfigMap NAME is gone")
	}
	// Argo CD can let an Application go while its hook still runs, so the end of a hook has no place in that order.
	for _, workload := range []string{"alpha", "beta", "ingress"} {
		events.cameInOrder(t, "Job "+workload+"-migrate is made", "Job "+workload+"-migrate has run")
	}
	if left := testenv.Must(p.Client.AppsV1().Deployments(s.name).List(t.Context(), metav1.ListOptions{}))(t).Items; len(left) > 0 {
		t.Errorf("%d Deployments are left", len(left))
	}
}
