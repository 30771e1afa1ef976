package verdict

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// TestArgoCDVerdict in e2e has each state on the real Argo CD. These tests are of what holds for any status.

var (
	scope = argocd.Scope{Namespace: "argocd", ValuesNamespace: "values", ServerURL: "http://helmbridge"}
	infra = kube.ID{Kind: kube.ConfigMap, Namespace: "values", Name: "infra"}
)

func published(version, content string) *kube.Object {
	return &kube.Object{
		ID: infra, UID: "uid", ResourceVersion: version, Data: map[string][]byte{"values.yaml": []byte(content)},
		Annotations: map[string]string{argocd.ProjectsAnnotation: "default"},
	}
}

func application(t *testing.T, text string) *argocd.Application {
	app := &argocd.Application{}
	testenv.Check(t, yaml.Unmarshal([]byte("metadata: {namespace: argocd, name: shop}\n"+text), app))
	return app
}

const sidecarSource = `{chart: a, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: "[{configMap: {name: infra}}]"}]}}`

func TestDeployedNeedsTheServersWordAndASoundStatus(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// pick returns one of the choices, and notes if it is not the first, which is the sound one.
	var sound bool
	pick := func(choices ...string) string {
		if random.IntN(4) > 0 {
			return choices[0]
		}
		sound = false
		return choices[1+random.IntN(len(choices)-1)]
	}
	deployed := 0
	for range 3000 {
		sound = true
		app := application(t, fmt.Sprintf(`
spec: {syncPolicy: {automated: {}}, source: %s}
operation: %s
status:
  conditions: %s
  sync: {status: %s, comparedTo: {source: %s}}
  health: {status: %s}
  operationState: {phase: %s, message: %q, syncResult: {source: %s, resources: [{hookType: PreSync}]}}`,
			sidecarSource, pick("null", "{}"), pick("[]", "[{type: ComparisonError, message: CANARY is wrong}]", "[{type: SyncError, message: CANARY}]"),
			pick("Synced", "OutOfSync", "Unknown"), pick(sidecarSource, "{chart: b}"), pick("Healthy", "Progressing", "Degraded", "Suspended"),
			pick("Succeeded", "Failed"), pick("it refused CANARY", "helmbridge: synced with earlier values. It did."), sidecarSource))
		record := &protocol.Record{}
		testenv.Check(t, json.Unmarshal(fmt.Appendf(nil, `{"objects": {"ConfigMap/infra": %q}, "waiting": %s, "held": %s}`,
			pick("uid/10", "uid/9", ""), pick("{}", `{"argocd/shop": ""}`, `{"argocd/shop": "no Redis"}`), pick("{}", `{"ConfigMap/infra": true}`)), record))
		server := &protocol.Server{ValuesNamespace: "values", ApplicationNamespaces: []string{pick("argocd", "other")}, Redis: true, Problem: pick("", "blind")}
		change := NewChange(infra, nil, published("10", "tag: CANARY"))
		v := Judge(Facts{Goal: Healthy, App: app, Change: &change, References: scope.References(app), Answer: Answer{Server: server, Record: record}})
		if (v.State == Deployed) != sound || !sound && (v.State == NoEffect || v.Reason == "") || strings.Contains(v.Sentence(), "CANARY") {
			t.Fatalf("sound is %v, but the verdict is %+v for\n%+v\n%+v", sound, v, app.Status, record)
		}
		if sound {
			deployed++
		}
	}
	if deployed == 0 {
		t.Error("no status was sound")
	}
}

func TestDeployedNeedsTheCommitOfTheChange(t *testing.T) {
	const sources = "sources: [{chart: a, helm: {valueFiles: [$infra/values.yaml]}}, {repoURL: 'http://helmbridge/default/infra.git', ref: infra}]"
	change := NewChange(infra, published("9", "tag: old"), published("10", "tag: new"))
	for _, c := range []struct {
		shown, recorded string
		want            State
	}{{"tag: new", "uid/10", Deployed}, {"tag: old", "uid/10", Unconfirmed}, {"tag: later", "uid/11", Deployed}} {
		commit := gitcommit.New(published("", c.shown).Data).ID
		app := application(t, fmt.Sprintf("spec: {%[1]s}\nstatus: {sync: {status: Synced, revisions: [a, %[2]q], comparedTo: {%[1]s}}}", sources, commit))
		answer := Answer{
			Server: &protocol.Server{ValuesNamespace: "values", ApplicationNamespaces: []string{"argocd"}, GitProjects: []string{"*"}},
			Record: &protocol.Record{Objects: map[string]string{protocol.RecordKey(infra): c.recorded}},
		}
		if v := Judge(Facts{Goal: Synced, App: app, Change: &change, References: scope.References(app), Answer: answer}); v.State != c.want {
			t.Errorf("%+v: the verdict is %+v", c, v)
		}
	}
}

func TestAnAutoscalerGetsTheWholeTimeToRecover(t *testing.T) {
	for kind, want := range map[string]retryPolicy{"Deployment": gracePeriod, "HorizontalPodAutoscaler": untilTimeout} {
		app := application(t, "status: {sync: {status: Synced}, health: {status: Degraded}, resources: [{kind: "+kind+"}]}")
		if v := Judge(Facts{Goal: Healthy, App: app}); v.State != Failed || v.retryPolicy != want {
			t.Errorf("with a %s the verdict is %+v", kind, v)
		}
	}
}

func TestOverrides(t *testing.T) {
	const before = "{db: {host: a, port: 1}, env: [{name: A, value: a}, {name: B, value: b}]}"
	const after = "{db: {host: b, port: 1}, env: [{name: A, value: x}, {name: B, value: b}, {}]}"
	git := func(helm string) string {
		return "sources: [{chart: a, helm: {valueFiles: [$infra/values.yaml], " + helm + "}}, {repoURL: 'http://helmbridge/default/infra.git', ref: infra}]"
	}
	sidecar := func(sources string) string {
		return fmt.Sprintf("source: {chart: a, plugin: {name: helmbridge, parameters: [{name: valuesSources, string: %q}]}}", sources)
	}
	for spec, want := range map[string]string{
		git(""): "",
		git("parameters: [{name: db.port, value: '2'}, {name: 'env[1].value', value: c}]"): "",
		git("parameters: [{name: db.host, value: b}]"):                                     "",
		git("parameters: [{name: 'env[0].value', value: c}]"):                              "env[0].value by helm.parameters[0]",
		git("fileParameters: [{name: db.host, path: host.txt}]"):                           "db.host by helm.fileParameters[0]: file host.txt",
		git("values: 'db: null'"):                                                          "db.host by helm.values",
		git("values: 'db: null', valuesObject: {env: []}"):                                 "env[0].value by helm.valuesObject",

		sidecar("[{inline: {db: {host: c}}}, {configMap: {name: infra}}, {file: a.yaml}]"):       "",
		sidecar("[{configMap: {name: infra}, under: sub}, {inline: {db: {host: c}}}]"):           "",
		sidecar("[{configMap: {name: infra}, under: sub}, {inline: c, under: sub.db.host}]"):     "db.host by valuesSources[1]: inline",
		sidecar("[{configMap: {name: infra}, targetPath: file}, {inline: {file: replacement}}]"): "values.yaml by valuesSources[1]: inline",
	} {
		app := application(t, "spec: {"+spec+"}")
		change := NewChange(infra, published("1", before), published("2", after))
		objects := &judging{changes: []Change{change}}
		var got []string
		for _, o := range change.overrides(scope.References(app), func(i int) *values.Stack {
			return reposerver.ValuesWithoutFetching(t.Context(), scope, objects, app, i)
		}) {
			got = append(got, o.Path+" by "+o.Winner)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestAPendingChangeStoresNoValue(t *testing.T) {
	change := NewChange(infra, published("1", "a: CANARY-old"), published("2", "{a: CANARY-new, list: [CANARY-item]}"))
	if stored := string(testenv.Must(json.Marshal(change))(t)); strings.Contains(stored, "CANARY") || !strings.Contains(stored, "list") {
		t.Errorf("it stores %s", stored)
	}
}

func TestMessagesStayShortAndPlain(t *testing.T) {
	report := Results{Goal: Synced}
	for i := range 500 {
		v := Verdict{State: Failed, Reason: fmt.Sprint("\x1b[2Jcause ", i%100, strings.Repeat(" and so on", 1000))}
		report.Outcomes = append(report.Outcomes, Outcome{ID: infra, App: fmt.Sprint("argocd/app", i), Verdict: v, Level: Error})
	}
	text := fmt.Sprint(report.Messages())
	if len(text) > 10_000 || strings.Contains(text, "\x1b") {
		t.Errorf("the messages have %d bytes, or a control character", len(text))
	}
	testenv.Contains(t, text, "Application argocd/app0 and 4 more: failed", "For other causes")
}
