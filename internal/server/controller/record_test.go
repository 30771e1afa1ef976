package controller

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// The Application reads values.yaml of the object, and has synced that.
const (
	publishedObject = `
metadata:
  {name: infra, namespace: values, uid: u1, resourceVersion: "1", labels: {}, annotations: {helmbridge.io/argocd-projects: shop},
   managedFields: [{manager: writer, time: "2026-06-01T10:00:00Z", fieldsV1: {"f:data": {"f:values.yaml": {}}}}]}
data: {values.yaml: AAAA, other.yaml: BBBB}`
	syncedApplication = `
metadata: {name: shop, namespace: argocd, uid: a1, resourceVersion: "2"}
spec: {project: shop, sources: SOURCES}
operation: null
status:
  sync: {status: OutOfSync, revisions: [v1, COMMIT], comparedTo: {sources: SOURCES}}
  history: [{id: 3}, {id: 4}]
  operationState:
    {phase: Succeeded, message: done, startedAt: "2026-06-01T11:00:00Z", operation: {sync: {revision: v1}},
     syncResult: {revisions: [v1, COMMIT], sources: SOURCES}}`
)

// replica has listed the object and the Application, after replacing texts in them. commit is the one that the Application has synced.
func replica(t *testing.T, kind kube.Kind, route argocd.Route, commit string, replacements ...string) (*controller, *application) {
	c := &controller{
		objects: map[kube.ID]object{}, apps: map[string]*application{}, readers: map[kube.ID]sets.Set[*application]{}, active: sets.New[*application](),
	}
	c.Log = slog.New(slog.DiscardHandler)
	c.Server = protocol.Server{ValuesNamespace: "values", WatchSecrets: true, ApplicationNamespaces: []string{"argocd"}}
	c.Scope = argocd.Scope{Namespace: "argocd", ValuesNamespace: "values", ServerURL: "http://server"}
	sources := "[{chart: a, helm: {valueFiles: [$infra/values.yaml]}}, {repoURL: 'http://server/shop/infra.git', ref: infra}]"
	if route == argocd.RouteSidecar {
		name := map[kube.Kind]string{kube.ConfigMap: "configMap", kube.Secret: "secret"}[kind]
		sources = fmt.Sprintf("[{chart: a, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: '[%s: {name: infra}]'}]}}]", name)
	}
	asJSON := func(text string) []byte {
		return testenv.Must(yaml.YAMLToJSON([]byte(strings.NewReplacer(replacements...).Replace(text))))(t)
	}
	o := summarizeObject(kind, asJSON(publishedObject), true)
	c.putObject(o)
	app := strings.NewReplacer("SOURCES", sources, "COMMIT", cmp.Or(commit, o.commit, "none")).Replace(syncedApplication)
	c.putApplication(c.summarizeApplication(asJSON(app), true))
	return c, c.apps["shop"]
}

func recordAtRest(c *controller, app *application, after time.Duration) *protocol.Record {
	c.noteRest(app, time.Now().Add(after))
	record := &protocol.Record{}
	c.describeObjects(record)
	return record
}

func TestStartAfterAWrite(t *testing.T) {
	const git, sidecar = argocd.RouteGit, argocd.RouteSidecar
	const configMap, secret = kube.ConfigMap, kube.Secret
	var (
		label     = []string{"labels: {}", "labels: {team: a}"}
		otherKey  = []string{"BBBB", "CCCC"}
		marked    = []string{"message: done", "message: 'helmbridge: synced with earlier values'"}
		noHistory = []string{"[{id: 3}, {id: 4}]", "[]"}
		noWriter  = []string{"f:values.yaml", "f:removed.yaml"}
	)
	request := func(r protocol.Request) []string {
		return []string{"annotations: {", "annotations: {" + protocol.RequestAnnotation + ": " + string(r) + ", "}
	}
	for _, c := range []struct {
		name          string
		kind          kube.Kind
		route         argocd.Route
		before, after []string
		want          delivery.Cause
	}{
		{"a label", configMap, sidecar, nil, label, delivery.Recheck},
		{"another key", configMap, sidecar, nil, otherKey, delivery.Recheck},
		{"another key in Git", configMap, git, nil, otherKey, delivery.Recheck},
		{"another project's grant", configMap, sidecar, nil, []string{"projects: shop", "projects: 'shop,blog'"}, delivery.Recheck},
		{"its key", configMap, sidecar, nil, []string{"AAAA", "CCCC"}, delivery.Change},
		{"its key in Git", configMap, git, nil, []string{"AAAA", "CCCC"}, delivery.Change},
		{"its key is removed", configMap, sidecar, nil, []string{"values.yaml: AAAA, ", ""}, delivery.Change},
		{"its grant", configMap, sidecar, nil, []string{"projects: shop", "projects: blog"}, delivery.Change},
		{"a sync between a change and its revert", configMap, sidecar, nil, []string{"T11:00:00Z", "T11:30:00Z"}, delivery.Change},
		{"that sync began in the same second", configMap, sidecar, nil, []string{"id: 4", "id: 5"}, delivery.Change},
		{"in the same second, and failed", configMap, sidecar, nil, []string{"Succeeded", "Failed"}, delivery.Change},
		{"in the same second, of some objects", configMap, sidecar, nil, []string{"sync: {revision:", "sync: {resources: [{}], revision:"}, delivery.Change},
		{"in the same second, and no history is kept", configMap, sidecar, noHistory, append(noHistory, "revision: v1", "revision: v2"), delivery.Change},
		{"the history was shortened", configMap, sidecar, nil, []string{"{id: 3}, ", ""}, delivery.Recheck},
		{"that sync is yet to begin", configMap, sidecar, nil, []string{"operation: null", "operation: {}"}, delivery.Change},
		{"another Application has the name", configMap, sidecar, nil, []string{"uid: a1", "uid: a2"}, delivery.Change},
		{"helmbridge refresh", configMap, sidecar, nil, request(protocol.Repeat), delivery.Change},
		{"a held change is released", configMap, sidecar, request(protocol.Hold), request(protocol.Deliver), delivery.Change},
		{"a sync was still owed", configMap, sidecar, marked, marked, delivery.Change},
		{"a Secret's label", secret, sidecar, nil, label, delivery.Recheck},
		{"a Secret's writer has written", secret, sidecar, nil, []string{"T10:00:00Z", "T10:00:01Z"}, delivery.Change},
		{"another Secret has the name", secret, sidecar, nil, []string{"uid: u1", "uid: u2"}, delivery.Change},
		{"a Secret does not name its writer", secret, sidecar, noWriter, noWriter, delivery.Change},
	} {
		t.Run(c.name, func(t *testing.T) {
			first, app := replica(t, c.kind, c.route, "", c.before...)
			record := recordAtRest(first, app, time.Minute)
			commit := app.Status.Sync.Each[1]
			second, app := replica(t, c.kind, c.route, commit, append([]string{`resourceVersion: "1"`, `resourceVersion: "3"`}, c.after...)...)
			second.start(record)
			if app.Cause != c.want || app.Need == delivery.NewSync && c.want != delivery.Change {
				t.Errorf("got %+v, want the cause %d", app.State, c.want)
			}
			if standsForNewCommit := len(second.equalCommits(app)) > 0; standsForNewCommit != (c.route == git && c.want == delivery.Recheck) {
				t.Errorf("the equal commits are %v", second.equalCommits(app))
			}
		})
	}
}

func TestStartAfterASyncOfTheMissedCommit(t *testing.T) {
	const pinned, rollout = "sync: {revision: v1}", "sync: {}"
	for name, c := range map[string]struct {
		request, content string
		firstStart       bool
		want             delivery.Need
	}{
		"it named its revisions":    {pinned, "CCCC", false, delivery.NewCommit},
		"it looked them up":         {rollout, "CCCC", false, delivery.NewSync},
		"the commit is as it was":   {rollout, "AAAA", false, delivery.NewCommit},
		"no server has run earlier": {rollout, "CCCC", true, delivery.NewCommit},
	} {
		first, app := replica(t, kube.ConfigMap, argocd.RouteGit, "", pinned, c.request)
		record := recordAtRest(first, app, time.Minute)
		if c.firstStart {
			record = &protocol.Record{}
		}
		second, app := replica(t, kube.ConfigMap, argocd.RouteGit, "", pinned, c.request, `resourceVersion: "1"`, `resourceVersion: "3"`, "AAAA", c.content)
		second.start(record)
		if app.Need != c.want {
			t.Errorf("%s: got %+v, want the need %d", name, app.State, c.want)
		}
	}
}

func TestNoFingerprintDependsOnASecretsContent(t *testing.T) {
	fingerprint := func(password string, after time.Duration) []uint64 {
		c, app := replica(t, kube.Secret, argocd.RouteSidecar, "", "AAAA", base64.StdEncoding.EncodeToString([]byte(password)))
		return recordAtRest(c, app, after).Fingerprints
	}
	if a, b := fingerprint("one", time.Minute), fingerprint("two", time.Minute); len(a) != 1 || len(b) != 1 || a[0] != b[0] {
		t.Errorf("got %v and %v", a, b)
	}
	if early := fingerprint("one", -time.Minute); len(early) > 0 {
		t.Error("there is a fingerprint while another write can still get the same time")
	}
}
