//go:build argocd

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/realcharts"
)

// TestArgoCDPreview compares what the preview and the command line say with what a real Argo CD then does.
func TestArgoCDPreview(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"own-chart", (*argoScenario).ownChart},
		{"native-sources", (*argoScenario).nativeSources},
		{"status", (*argoScenario).status},
		{"real-charts", (*argoScenario).realCharts},
	})
}

func (s *argoScenario) ownChart() {
	s.predictsChanges("own", []string{previewChart},
		`logLevel = "info", `+s.generatedCertificate(),
		`logLevel = "debug", service = { enabled = true }, settings = { enabled = false }, `+s.generatedCertificate())
}

func (s *argoScenario) generatedCertificate() string {
	return fmt.Sprintf("tls = { generate = %t }", !s.Before34())
}

// tenRealCharts returns their folders, with their dependencies in place.
func (s *argoScenario) tenRealCharts() []string {
	if os.Getenv(realcharts.Env) == "" {
		s.t.Skip("set " + realcharts.Env + " to the folders of the public charts")
	}
	all := testenv.Must(realcharts.Find())(s.t)
	var staged []string
	// None has a CRD. A new kind makes Argo CD render all again, which leaves nginx OutOfSync with a new certificate.
	for _, name := range []string{
		"alertmanager", "kube-state-metrics", "memcached", "nginx", "prometheus-blackbox-exporter",
		"prometheus-nats-exporter", "prometheus-node-exporter", "prometheus-redis-exporter", "prometheus-statsd-exporter", "tempo",
	} {
		i := slices.IndexFunc(all, func(dir string) bool { return filepath.Base(dir) == name })
		if i < 0 {
			s.t.Fatalf("%s has no chart %s", realcharts.Env, name)
		}
		staged = append(staged, filepath.Join(s.t.TempDir(), name))
		testenv.Check(s.t, all.Stage(all[i], staged[len(staged)-1]))
	}
	return staged
}

func (s *argoScenario) realCharts() {
	s.predictsChanges("real", s.tenRealCharts(),
		`podAnnotations = { team = "a" }, networkPolicy = { enabled = false }`,
		`podAnnotations = { team = "b" }, networkPolicy = { enabled = false }, pdb = { create = false }, service = { annotations = { team = "b" } },
		 podDisruptionBudget = { maxUnavailable = 1 }`)
}

// predictsChanges deploys each chart over both routes with the old values, and compares the preview of the new ones with the apply.
func (s *argoScenario) predictsChanges(name string, charts []string, old, next string) {
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{}, charts...))(s.t)
	defer repo.Close()
	s.configure(`preview = "enforce", timeout = 300`)
	config := func(values string) string { return publishedValues(name, values, `wait_for = "synced"`) }
	s.terraform.Apply(config(old))
	var apps []string
	for i, dir := range charts {
		archive := testenv.Must(chartserver.Pack(dir, "", ""))(s.t)
		chart := fmt.Sprintf("repoURL: %q, chart: %s, targetRevision: %s", repo.URL, archive.Name, archive.Version)
		for route, sources := range map[string]string{
			"sidecar": "source: " + pluginSource(chart, "- configMap: {name: "+name+"}", ""),
			"git":     fmt.Sprintf("sources: [{%s, helm: {valueFiles: [$infra/values.yaml]}}, {repoURL: %q, ref: infra}]", chart, s.server.Repository("default", name)),
		} {
			// Some charts have objects of a fixed name, so each Application gets a namespace.
			app := fmt.Sprintf("%s%d-%s", name, i, route)
			s.Submit(s.t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+app+"}}\n"+
				argoApplication(app, strings.Replace(argoSpec("default", sources, prunesInBackground), "namespace: default", "namespace: "+app, 1)))
			apps = append(apps, app)
		}
	}
	before := s.deployedVersions(apps)

	s.terraform.Write("main.tf", config(`replicaCount = "many"`))
	testenv.Contains(s.t, s.terraform.Fails("apply", "-auto-approve"), "Error: ConfigMap helm-values/"+name, "replicaCount", "must be of type integer")
	live := testenv.Must(s.Client.CoreV1().ConfigMaps("helm-values").Get(s.t.Context(), name, metav1.GetOptions{}))(s.t)
	if strings.Contains(live.Data["values.yaml"], "many") {
		s.t.Fatal("the value that breaks the schema was written")
	}

	s.terraform.Write("main.tf", config(next))
	plan := s.terraform.OK("plan", "-out", "plan")
	s.terraform.OK("apply", "plan")
	after := s.deployedVersions(apps)
	var changed []string
	for object, version := range after {
		if before[object] == "" {
			changed = append(changed, object+" +")
		} else if before[object] != version {
			changed = append(changed, object+" ~")
		}
	}
	for object := range before {
		if after[object] == "" {
			changed = append(changed, object+" -")
		}
	}
	slices.Sort(changed)
	if predicted := previewedObjects(plan); !slices.Equal(predicted, changed) || len(changed) == 0 || len(changed) >= len(after) && len(charts) > 1 {
		s.t.Errorf("the preview lists\n%s\nbut these changed:\n%s\n%s", strings.Join(predicted, "\n"), strings.Join(changed, "\n"), plan)
	}
	// No pod runs here, so each rollout stays under way.
	testenv.Contains(s.t, testenv.Must(s.helmbridge("status", "configmap/"+name))(s.t), "git progressing", "sidecar progressing")
	s.t.Logf("%d objects changed in %d Applications that had %d, as in:\n%s", len(changed), len(apps), len(before), plan)
}

var previewLine = regexp.MustCompile(`(?m)^argocd/(\S+)$|^  ([-+~!]) (\w+ [^\s:]+)(?::|$)`)

// previewedObjects lists "APP KIND NAME SIGN", where a generated field is a change like any other.
func previewedObjects(plan string) []string {
	_, warning, _ := strings.Cut(plan, "Warning: ConfigMap")
	objects := map[string]bool{}
	app := ""
	for _, match := range previewLine.FindAllStringSubmatch(warning, -1) {
		if match[1] != "" {
			app = match[1]
		} else {
			objects[app+" "+match[3]+" "+strings.ReplaceAll(match[2], "!", "~")] = true
		}
	}
	return slices.Sorted(maps.Keys(objects))
}

// deployedVersions waits for each Application's sync, and returns the resourceVersion of each object that it deployed.
// This cluster has no controllers, so nothing but Argo CD changes those.
func (s *argoScenario) deployedVersions(apps []string) map[string]string {
	versions := map[string]string{}
	for _, name := range apps {
		s.await(name, "is Synced", func() bool { return s.is(name, "Synced") })
		var app argocd.Application
		testenv.Check(s.t, json.Unmarshal(testenv.Must(s.apps.Get(name).MarshalJSON())(s.t), &app))
		for _, r := range app.Status.Resources {
			resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind})
			live, err := s.Dynamic.Resource(resource).Namespace(r.Namespace).Get(s.t.Context(), r.Name, metav1.GetOptions{})
			if !apierrors.IsNotFound(err) {
				versions[name+" "+r.String()] = testenv.Must(live, err)(s.t).GetResourceVersion()
			}
		}
	}
	return versions
}
