//go:build argocd

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/report"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// TestArgoCDReport compares what helmbridge diff says with what a real Argo CD then does.
func TestArgoCDReport(t *testing.T) {
	if testenv.RerunIsolated(t) {
		return
	}
	startArgoCD(t).run(t, []namedScenario{
		{"own-chart", (*argoScenario).reportOfOwnChart},
		{"generated-fields", (*argoScenario).keepsGeneratedFields},
		{"real-charts", (*argoScenario).reportOfRealCharts},
	})
}

func (s *argoScenario) reportOfOwnChart() {
	s.reportEqualsDeployment("own", []string{previewChart},
		`logLevel = "info", `+s.generatedCertificate(),
		`logLevel = "debug", replicaCount = 2, service = { enabled = true }, settings = { enabled = false }, `+s.generatedCertificate())
}

func (s *argoScenario) reportOfRealCharts() {
	s.reportEqualsDeployment("real", s.tenRealCharts(),
		`podAnnotations = { team = "a" }, networkPolicy = { enabled = false }, extraEnvVars = [{ name = "A", value = "1" }]`,
		`podAnnotations = { team = "b" }, networkPolicy = { enabled = false }, extraEnvVars = [{ name = "B", value = "2" }, { name = "A", value = "3" }],
		 pdb = { create = false }, service = { annotations = { team = "b" } }, podDisruptionBudget = { maxUnavailable = 1 },
		 resources = { limits = { memory = "1Gi" } }, image = { tag = "9.9.9" }, global = { security = { allowInsecureImages = true } }`)
}

// deployChart adds an Application on each route, each with a namespace of its own, since some charts have objects of a fixed name.
func (s *argoScenario) deployChart(repo *chartserver.Repository, dir, prefix, object string) (apps []string) {
	archive := testenv.Must(chartserver.Pack(dir, "", ""))(s.t)
	chart := fmt.Sprintf("repoURL: %q, chart: %s, targetRevision: %s", repo.URL, archive.Name, archive.Version)
	for route, sources := range map[string]string{
		"sidecar": "source: " + pluginSource(chart, "- configMap: {name: "+object+"}", ""),
		"git":     fmt.Sprintf("sources: [{%s, helm: {valueFiles: [$infra/values.yaml]}}, {repoURL: %q, ref: infra}]", chart, s.server.Repository("default", object)),
	} {
		app := prefix + "-" + route
		s.Submit(s.t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+app+"}}\n"+
			argoApplication(app, strings.Replace(argoSpec("default", sources, prunesInBackground), "namespace: default", "namespace: "+app, 1)))
		apps = append(apps, app)
	}
	return apps
}

// reportEqualsDeployment checks each reported field against the cluster and takes it out there, after which no difference may be left.
func (s *argoScenario) reportEqualsDeployment(name string, charts []string, old, next string) {
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{}, charts...))(s.t)
	defer repo.Close()
	s.configure("timeout = 300")
	s.terraform.Apply(publishedValues(name, old))
	var apps []string
	for i, dir := range charts {
		apps = append(apps, s.deployChart(repo, dir, fmt.Sprint("report-", name, i), name)...)
	}
	before := s.appliedManifests(apps)
	plan := savedPlan(s.t, s.terraform, publishedValues(name, next, untilSynced))
	var r report.Report
	decoder := json.NewDecoder(strings.NewReader(testenv.Must(s.helmbridge("diff", "--plan", plan, "--format", "json"))(s.t)))
	decoder.UseNumber()
	testenv.Check(s.t, decoder.Decode(&r))
	s.terraform.OK("apply", "plan")
	after := s.appliedManifests(apps)

	fields := 0
	for _, app := range r.Applications {
		for _, o := range slices.DeleteFunc(app.Objects, func(o report.Object) bool { return o.Hook }) {
			key := fmt.Sprint(app.Name, " ", o.Kind, " ", o.Namespace, "/", o.Name)
			for _, f := range o.Fields {
				fields++
				deployed := []any{takeOut(before, key, f.Path), takeOut(after, key, f.Path)}
				if diff := cmp.Diff(tidy(deployed), tidy([]any{f.Before, f.After})); diff != "" || cmp.Equal(deployed[0], deployed[1]) {
					s.t.Errorf("%s %s is no change, or Argo CD (-) and the report (+) disagree: %s", key, f.Path, diff)
				}
			}
			for _, path := range o.Generated {
				takeOut(before, key, path)
				takeOut(after, key, path)
			}
		}
	}
	if diff := cmp.Diff(tidy(before), tidy(after)); diff != "" {
		s.t.Errorf("the report lacks %s", diff)
	}
	testenv.Contains(s.t, r.Summary, fmt.Sprintf("changes %d of %[1]d Applications.", len(apps)))
	s.t.Logf("%d fields agree in %d Applications", fields, len(apps))
}

// appliedManifests waits for each Application's sync, and returns what Argo CD has applied, without its own additions.
func (s *argoScenario) appliedManifests(apps []string) values.Tree {
	manifests := values.Tree{}
	for _, name := range apps {
		s.await(name, "is Synced", func() bool { return s.is(name, "Synced") })
		var app argocd.Application
		testenv.Check(s.t, json.Unmarshal(testenv.Must(s.apps.Get(name).MarshalJSON())(s.t), &app))
		for _, r := range app.Status.Resources {
			resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind})
			live, err := s.Dynamic.Resource(resource).Namespace(r.Namespace).Get(s.t.Context(), r.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			key := fmt.Sprint("argocd/", name, " ", r.Kind, " ", r.Namespace, "/", r.Name)
			applied := testenv.Must(live, err)(s.t).GetAnnotations()[corev1.LastAppliedConfigAnnotation]
			manifests[key] = testenv.Must(values.Parse([]byte(applied)))(s.t)
			takeOut(manifests, key, `metadata.annotations.argocd\.argoproj\.io/tracking-id`)
			takeOut(manifests, key, "metadata.namespace")
		}
	}
	return manifests
}

var reportedStep = regexp.MustCompile(`\[name=([^\]]+)\]|\[(\d+)\]|((?:\\.|[^.[\\])+)`)

// takeOut returns what an object has at a report's path, and leaves nil there.
func takeOut(objects values.Tree, key, path string) any {
	v := objects[key]
	remove := func() { delete(objects, key) }
	for _, step := range reportedStep.FindAllStringSubmatch(path, -1) {
		tree, _ := v.(values.Tree)
		list, _ := v.([]any)
		index, err := strconv.Atoi(step[2])
		if err != nil {
			index = slices.IndexFunc(list, func(item any) bool { return values.TextAt(item, "name") == step[1] })
		}
		switch field := strings.ReplaceAll(step[3], `\`, ""); {
		case field != "":
			v = tree[field]
			remove = func() { delete(tree, field) }
		case index < 0 || index >= len(list):
			return nil
		default:
			v = list[index]
			remove = func() { list[index] = nil }
		}
	}
	remove()
	return v
}

// tidy drops nulls and what is empty without them.
func tidy(v any) any {
	switch v := v.(type) {
	case values.Tree:
		kept := values.Tree{}
		for key, item := range v {
			if item = tidy(item); item != nil {
				kept[key] = item
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		var kept []any
		for _, item := range v {
			if item = tidy(item); item != nil {
				kept = append(kept, item)
			}
		}
		return kept
	default:
		return v
	}
}

const generatingTemplate = `
{apiVersion: v1, kind: Secret, metadata: {name: encoded}, data: {tls.key: {{ randAlpha 9 | b64enc }}, level: {{ b64enc .Values.level }}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: text}, stringData: {password: {{ randAlpha 9 }}, level: {{ .Values.level }}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum/secret: {{ randAlpha 9 }}}}
    spec:
      containers:
        - {name: web, image: web, env: [{name: LEVEL, value: {{ .Values.level }}}, {name: TOKEN, value: {{ randAlpha 9 }}}]}
`

// keepsGeneratedFields pastes what the report prints into the Applications, beside others that go without it.
func (s *argoScenario) keepsGeneratedFields() {
	if s.Before34() {
		s.t.Skip("the Applications without the entry would stay OutOfSync")
	}
	dir := testenv.WriteFiles(s.t, s.t.TempDir(), map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: generating, version: 1.0.0}", "templates/all.yaml": generatingTemplate,
	})
	repo := testenv.Must(chartserver.NewRepository(chartserver.Options{}, dir))(s.t)
	defer repo.Close()
	s.terraform.Apply(publishedValues("level", `level = "one"`))
	kept := s.deployChart(repo, dir, "kept", "level")
	all := append(s.deployChart(repo, dir, "control", "level"), kept...)
	s.appliedManifests(all)
	generated := func(app, level string) (fields []string) {
		encoded := testenv.Must(s.Client.CoreV1().Secrets(app).Get(s.t.Context(), "encoded", metav1.GetOptions{}))(s.t).Data
		text := testenv.Must(s.Client.CoreV1().Secrets(app).Get(s.t.Context(), "text", metav1.GetOptions{}))(s.t).Data
		pod := testenv.Must(s.Client.AppsV1().Deployments(app).Get(s.t.Context(), "web", metav1.GetOptions{}))(s.t).Spec.Template
		env := pod.Spec.Containers[0].Env
		if got := []string{string(encoded["level"]), string(text["level"]), env[0].Value}; !slices.Equal(got, []string{level, level, level}) {
			s.t.Errorf("%s has the levels %v, not %s", app, got, level)
		}
		return []string{string(encoded["tls.key"]), string(text["password"]), pod.Annotations["checksum/secret"], env[1].Value}
	}
	before := map[string][]string{}
	for _, app := range all {
		before[app] = generated(app, "one")
	}

	plan := savedPlan(s.t, s.terraform, publishedValues("level", `level = "two"`, untilSynced))
	_, entry, _ := strings.Cut(testenv.Must(s.helmbridge("diff", "--plan", plan))(s.t), "add to the Application's spec:\n")
	for _, app := range kept {
		s.apps.Merge(app, "spec:\n"+entry)
	}
	s.terraform.OK("apply", "plan")
	s.appliedManifests(all)
	for _, app := range all {
		for i, field := range generated(app, "two") {
			if stayed := field == before[app][i]; stayed != slices.Contains(kept, app) {
				s.t.Errorf("the generated field %d of %s went from %q to %q, with the entry:\n%s", i, app, before[app][i], field, entry)
			}
		}
	}
}
