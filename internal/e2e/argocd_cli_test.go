//go:build argocd

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv/chartserver"
)

// mirrorTemplate shows all that a native source can set.
const mirrorTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: {{ toJson .Values | quote }}
  types: "{{ typeOf .Values.big }} {{ .Values.big }} {{ typeOf .Values.float }} {{ .Values.float }}"
  cluster: "{{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"
  helm: {{ .Capabilities.HelmVersion.Version | trunc 2 }}
`

const mirroredSources = `sources:
  - repoURL: %[1]s/team/apps.git
    path: charts/mirror
    targetRevision: "1.*"
    helm:
      ignoreMissingValueFiles: true
      valueFiles:
        - own.yaml
        - $values/env/**/*.yaml
        - $values/env/a.yaml
        - /apps/$ARGOCD_APP_NAME.yaml
        - absent.yaml
        - absent/*.yaml
        - %[2]s/remote.yaml
        - $infra/values.yaml
        - own.yaml
      values: "replaced: true"
      valuesObject: {last: object, nested: {kept: 1, merged: object}, float: 1000000}
      parameters:
        - {name: text, value: "007", forceString: true}
        - {name: big, value: "1000000"}
        - {name: commas, value: "a,b"}
        - {name: braces, value: "{a,2}"}
        - {name: removed, value: "null"}
        - {name: "list[1].name", value: $ARGOCD_APP_REVISION_SHORT-$ARGOCD_APP_SOURCE_PATH-$$-$UNSET}
      fileParameters: [{name: cert, path: $values/cert.pem}, {name: published, path: $infra/values.yaml}]
  - {repoURL: %[1]s/team/values.git, ref: values}
  - {repoURL: %[3]s, ref: infra}
  - {repoURL: %[4]s/mirror, targetRevision: stable, path: ., helm: {releaseName: mirror-oci, kubeVersion: v1.31.2-eks-1, values: "last: oci"}}
  - {repoURL: %[4]s/bundle, targetRevision: latest, path: chart, helm: {releaseName: mirror-bundle, valueFiles: [/env.yaml]}}`

func (s *argoScenario) nativeSources() {
	const chartYAML = "{apiVersion: v2, name: mirror, version: 1.0.0}"
	git := testenv.Must(chartserver.NewGit(chartserver.Options{}, s.t.TempDir()))(s.t)
	defer git.Close()
	testenv.Must(git.Commit("team/apps", map[string]string{
		"charts/mirror/Chart.yaml":                 chartYAML,
		"charts/mirror/values.yaml":                "{removed: default, kept: default}",
		"charts/mirror/templates/a.yaml":           mirrorTemplate,
		"charts/mirror/own.yaml":                   "{order: own, first: own, list: [{name: a}, {name: b, kept: true}]}",
		"charts/mirror/.argocd-source.yaml":        "helm: {valuesObject: {nested: {merged: override}}, skipTests: true}",
		"charts/mirror/.argocd-source-mirror.yaml": "helm: {releaseName: mirror-git, valueFiles: null}",
		"apps/mirror.yaml":                         "byName: true",
	}))(s.t)
	testenv.Must(git.Run("team/apps", "tag", "1.2.0"))(s.t)
	testenv.Must(git.Commit("team/apps", map[string]string{"apps/mirror.yaml": "byName: after the tag"}))(s.t)
	testenv.Must(git.Commit("team/values", map[string]string{
		"env/a.yaml": "{order: a, first: a}", "env/b.yaml": "{order: b, deep: b}\n---\nsecond: document", "env/a/c.yaml": "{deep: c}", "env/z.yaml": "{deep: z}",
		"cert.pem": "one, two\n",
	}))(s.t)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "remote: true") }))
	defer remote.Close()
	folder := testenv.WriteFiles(s.t, s.t.TempDir(), map[string]string{"Chart.yaml": chartYAML, "templates/a.yaml": mirrorTemplate})
	registry := testenv.Must(chartserver.NewRegistry(chartserver.Options{}, folder))(s.t)
	defer registry.Close()
	testenv.Check(s.t, registry.Tag("mirror", "1.0.0", "stable"))
	testenv.Check(s.t, registry.AddFiles("bundle", "latest", ".", map[string]string{
		"chart/Chart.yaml": chartYAML, "chart/templates/a.yaml": mirrorTemplate, "env.yaml": "last: bundle",
	}))
	for _, name := range []string{"mirror", "bundle"} {
		s.Submit(s.t, "argocd", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: repository}},
			stringData: {type: oci, url: "%[2]s/%[1]s", insecureOCIForceHttp: "true"}}`, name, registry.URL))
	}

	s.terraform.Apply(publishedValues("mirror", `fromTerraform = "yes"`))
	sources := fmt.Sprintf(mirroredSources, git.URL, remote.URL, s.server.Repository("default", "mirror"), registry.URL)
	// Those versions have no globs, and read a file again that is listed twice.
	if s.Before34() {
		sources = strings.Replace(sources, "**/*.yaml", "b.yaml", 1)
		sources = strings.Replace(sources, "- own.yaml\n      values:", "- absent.yaml\n      values:", 1)
	}
	s.Submit(s.t, "", argoApplication("mirror", "\n  project: default\n  destination: {server: 'https://kubernetes.default.svc', namespace: default}\n"+
		"  syncPolicy: "+prunesInBackground+"\n  "+sources))
	s.await("mirror", "is Synced", func() bool { return s.is("mirror", "Synced") })

	objects := testenv.Manifests(s.t, testenv.Must(s.helmbridge("render", "--app", "mirror", "--plain-http", "--helm-version", fmt.Sprint(s.HelmVersion())))(s.t))
	if len(objects) != 3 {
		s.t.Fatalf("got %d objects, want 3", len(objects))
	}
	for _, object := range objects {
		deployed := map[string]any{}
		for key, text := range s.live(object.GetName()).Data {
			deployed[key] = text
		}
		if !reflect.DeepEqual(object.Object["data"], deployed) {
			s.t.Errorf("for %s, render gives\n%v\nbut Argo CD deployed\n%v", object.GetName(), object.Object["data"], deployed)
		}
	}

	// The plan's word on ignoreMissingValueFiles holds.
	const forgiving = "helm: {ignoreMissingValueFiles: true, valueFiles: [$infra/values.yaml]}"
	s.apps.Merge("mirror", fmt.Sprintf("spec: {sources: [{repoURL: %q, path: charts/mirror, %s}, {repoURL: %q, ref: infra}]}",
		git.URL+"/team/apps.git", forgiving, s.server.Repository("default", "mirror")))
	testenv.Contains(s.t, s.terraform.Apply(""), "argocd/mirror stops rendering: ignoreMissingValueFiles forgives a missing file, but not a missing repository")
	s.reports("mirror", "failed to get git client for repo "+s.server.Repository("default", "mirror"))
}

func (s *argoScenario) status() {
	secrets := s.Client.CoreV1().Secrets("helm-values")
	put := func(projects, tag string) {
		body := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: by-hand, annotations: {helmbridge.io/argocd-projects: %s}}, "+
			"stringData: {values.yaml: '{tag: %s, hooks: []}'}}", projects, tag)
		testenv.Must(secrets.Patch(s.t.Context(), "by-hand", "application/apply-patch+yaml", []byte(body), asKubectl))(s.t)
	}
	put("other", "first")
	fromSecret := "source: " + pluginSource(s.classicChart(), "- secret: {name: by-hand}", "")
	s.Submit(s.t, "", argoApplication("by-hand", argoSpec("default", fromSecret, prunesInBackground)))
	s.reports("by-hand", "is not granted")
	output, err := s.helmbridge("status", "secret/by-hand")
	testenv.Contains(s.t, output, "secret/by-hand argocd/by-hand default sidecar failed", "not granted to the project default")
	if err == nil {
		s.t.Error("status found nothing wrong")
	}

	put("default", "second")
	testenv.Contains(s.t, testenv.Must(s.helmbridge("refresh", "secret/by-hand", "--wait-for", "synced"))(s.t), "argocd/by-hand deployed")
	if tag := s.live("by-hand").Data["tag"]; tag != "second" {
		s.t.Errorf("after the refresh the workload has the tag %q", tag)
	}
	testenv.Contains(s.t, testenv.Must(s.helmbridge("status", "secret/by-hand"))(s.t), "sidecar deployed")
}
