//go:build argocd

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// TestArgoCDSets has ApplicationSets read the server.
func TestArgoCDSets(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"evaluation", (*argoScenario).setEvaluation},
		{"tenants", (*argoScenario).tenantsRecipe},
		{"addons", (*argoScenario).addonsRecipe},
		{"traps", (*argoScenario).setTraps},
		{"clusters", (*argoScenario).setWithClusters},
		{"hook", (*argoScenario).hookReadsItsKey},
	})
}

// set returns an ApplicationSet as the product reads it.
func (s *argoScenario) set(name string) *argocd.ApplicationSet {
	set := &argocd.ApplicationSet{}
	set.Namespace, set.Name = "argocd", name
	testenv.Check(s.t, kubeClient(s.Cluster).Read(s.t.Context(), set.Target(), set))
	return set
}

// setEvaluation gives the cases of the package appset to the real controller.
func (s *argoScenario) setEvaluation() {
	var cases []struct {
		Name, Spec, Unknown string
		Files               map[string]string
	}
	testenv.Check(s.t, yaml.Unmarshal(testenv.Must(os.ReadFile(filepath.Join(testenv.Root(), "internal/appset/testdata/sets.yaml")))(s.t), &cases))
	for _, c := range cases {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: c.Name, Annotations: map[string]string{argocd.ProjectsAnnotation: "default"}}, Data: c.Files}
		testenv.Must(s.Client.CoreV1().ConfigMaps("helm-values").Create(s.t.Context(), object, metav1.CreateOptions{}))(s.t)
	}
	s.delivered()
	for _, c := range cases {
		if c.Unknown != "" {
			continue
		}
		repository := s.server.Repository("default", c.Name)
		spec := strings.NewReplacer("REPO", repository, "CHARTS", s.classic, "CASE", c.Name,
			"SPEC", "project: default\n    destination: {server: '"+argocd.OwnCluster+"', namespace: default}").Replace(c.Spec)
		spec += "syncPolicy: {preserveResourcesOnDeletion: true}"
		s.Submit(s.t, "argocd", fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: %s}, spec: %s}",
			c.Name, testenv.Must(yaml.YAMLToJSON([]byte(spec)))(s.t)))
		testenv.Eventually(s.t, "the controller has evaluated "+c.Name, func() bool { return len(s.set(c.Name).Status.Conditions) > 0 })

		files := map[string][]byte{}
		for key, text := range c.Files {
			files[key] = []byte(text)
		}
		set := s.set(c.Name)
		repositories := map[string]map[string][]byte{repository + " HEAD": files, repository + " main": files}
		ours := appset.Evaluate(appset.Input{Spec: set.Spec.Spec, Repositories: repositories})
		if faults := ours.Faults(); (len(faults) > 0) != (set.Failure() != nil) || len(ours.Unknown) > 0 {
			s.t.Errorf("%s: we find %q and cannot evaluate %v, and the controller finds %v", c.Name, faults, ours.Unknown, set.Failure())
		} else if len(faults) == 0 {
			s.compareGenerated(c.Name, ours)
		}
	}
}

func (s *argoScenario) compareGenerated(set string, ours appset.Result) {
	declared := func(manifest []byte) any {
		var app struct {
			Metadata struct{ Labels, Annotations map[string]string }
			Spec     values.Tree
		}
		testenv.Check(s.t, json.Unmarshal(manifest, &app))
		delete(app.Metadata.Annotations, argocd.RefreshAnnotation)
		return app
	}
	want, got := map[string]any{}, map[string]any{}
	for _, app := range testenv.Must(s.apps.API.List(s.t.Context(), metav1.ListOptions{}))(s.t).Items {
		if owners := app.GetOwnerReferences(); len(owners) > 0 && owners[0].Name == set {
			want[app.GetName()] = declared(testenv.Must(app.MarshalJSON())(s.t))
		}
	}
	for _, entry := range ours.Entries {
		got[entry.Name] = declared(entry.Manifest)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("%s (-controller +ours):\n%s", set, diff)
	}
}
