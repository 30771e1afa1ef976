package verdict

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// deployedApp has deployed the change, through the sidecar.
var deployedApp = strings.ReplaceAll(`
spec: {syncPolicy: {automated: {}}, source: SOURCE}
operation: null
status:
  conditions: []
  resources: []
  health: {status: Healthy}
  sync: {status: Synced, comparedTo: {source: SOURCE}}
  operationState: {phase: Succeeded, operation: {}, syncResult: {source: SOURCE}}`, "SOURCE", sidecarSource)

// deliveredFacts has the server's word that it has delivered the change. edits are pairs of old and new text in deployedApp.
func deliveredFacts(t *testing.T, edits ...string) Facts {
	app := application(t, strings.NewReplacer(edits...).Replace(deployedApp))
	change := NewChange(infra, published("9", "tag: old"), published("10", "tag: new"))
	return Facts{Goal: Healthy, App: app, Change: &change, References: scope.References(app), Answer: Answer{
		Server: &protocol.Server{ValuesNamespace: "values", ApplicationNamespaces: []string{"argocd"}, Redis: true},
		Record: &protocol.Record{Objects: map[string]string{protocol.RecordKey(infra): "uid/10"}, Waiting: map[string]string{}},
	}}
}

func TestJudge(t *testing.T) {
	condition := func(kind, message string) []string {
		return []string{"conditions: []", fmt.Sprintf("conditions: [{type: %s, message: %q}]", kind, message)}
	}
	waiting := func(failure string) func(*Facts) {
		return func(f *Facts) { f.Answer.Record.Waiting["argocd/shop"] = failure }
	}
	asChild := func(f *Facts) { f.Child, f.Change = true, nil }
	manual := []string{"automated: {}", "", "status: Synced", "status: OutOfSync"}
	syncing := []string{"operation: null", "operation: {}", "phase: Succeeded", "phase: Running"}
	forHooks := []string{"operation: {},", "operation: {initiatedBy: {username: helmbridge}},", "resources: []", "resources: [{hook: true}]"}
	earlierSpec := []string{"syncResult: {source: {chart: a", "syncResult: {source: {chart: old", "resources: []", "resources: [{hook: true}]"}
	for _, c := range []struct {
		name   string
		edits  []string
		adjust func(*Facts)
		state  State
		policy retryPolicy
		reason string
	}{
		{"deployed", nil, nil, Deployed, final, ""},
		{"the server has not seen it", nil, func(f *Facts) { f.Answer.Record.Objects = nil }, Unconfirmed, untilTimeout, "does not answer"},
		{"not rendered yet", nil, waiting(""), Unconfirmed, untilTimeout, "has not rendered"},
		{"Redis is away", nil, waiting("connection refused"), Failed, untilTimeout, "connection refused"},
		{"Redis refuses", nil, waiting("WRONGPASS"), Failed, gracePeriod, "WRONGPASS"},
		{"behind a running sync", syncing, waiting(""), Unconfirmed, untilTimeout, "an earlier sync is still running"},
		{"behind a sync of an earlier spec", append(syncing, earlierSpec...), nil, Unconfirmed, untilTimeout, "an earlier sync is still running"},
		{"the repo-server is away", condition("ComparisonError", "Failed to load target state: connection refused"), nil, Failed, untilTimeout, "refused"},
		{"the chart refuses", condition("ComparisonError", "Failed to load target state: `a` failed exit status 1: no pin"), nil, Failed, final, "no pin"},
		{"no automated sync", manual, nil, WaitsForPerson, final, "no automated sync"},
		{"its set cannot be read", manual, func(f *Facts) { f.RolloutErr = errors.New("denied") }, Unconfirmed, gracePeriod, "RollingSync"},
		{"its rollout has stopped", manual, func(f *Facts) { f.Rolling, f.StoppedAt = true, "argocd/a" }, Blocked, final, "stopped at argocd/a"},
		{"a failed sync", []string{"phase: Succeeded", "phase: Failed"}, nil, Failed, final, "the sync failed"},
		{"nothing differs", []string{"phase: Succeeded", "message: 'helmbridge: synced with earlier values'"}, nil, NoEffect, final, "nothing that Argo CD"},
		{"only hooks ran", forHooks, nil, Deployed, final, "only its hooks ran"},
		{"and the preview has shown why", forHooks, func(f *Facts) { f.HookUsesChange = true }, Deployed, final, ""},
		{"a part is excluded", condition("ExcludedResourceWarning", "Resource /Endpoints db is excluded in the settings"), nil, Deployed, final, "Endpoints db"},
		{"another key changed", nil, func(f *Facts) { f.Change.RemovedKeys, f.Change.Paths = []string{"b"}, nil }, NoEffect, final, "none of the keys"},
		{"a lost value", nil, func(f *Facts) { f.Overrides = []Override{{Path: "tag", Winner: "inline"}} }, Overridden, final, "tag loses to inline"},
		{"its writer has more to do", nil, func(f *Facts) { f.Change, f.Delivering = nil, true }, Unconfirmed, untilTimeout, "has not rendered"},
		{"a child cannot be read", nil, func(f *Facts) { f.UnseenChildren = []string{"team/a"} }, Unconfirmed, gracePeriod, "team/a"},
		{"a child is not compared yet", []string{"comparedTo: {source: {chart: a", "comparedTo: {source: {chart: b"}, asChild, Unconfirmed, untilTimeout, "has not"},
		{"a child's hooks have not run", earlierSpec, asChild, Deployed, final, "its hooks have not run"},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts := deliveredFacts(t, c.edits...)
			if c.adjust != nil {
				c.adjust(&facts)
			}
			v := Judge(facts)
			if v.State != c.state || v.retryPolicy != c.policy || !strings.Contains(v.Reason, c.reason) || c.reason == "" && v.Reason != "" {
				t.Errorf("the verdict is %+v", v)
			}
		})
	}
}

// An apply, status and the lines of progress all show a Verdict, and nothing else of an Application's status.
func TestNoVerdictQuotesASecret(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	places := []func(*argocd.Application, string){
		func(app *argocd.Application, text string) {
			app.Status.OperationState.Phase, app.Status.OperationState.Message = "Failed", text
		},
		func(app *argocd.Application, text string) {
			app.Status.OperationState.Phase = "Failed"
			app.Status.OperationState.SyncResult.Resources = []argocd.Resource{{Kind: "Job", Status: "SyncFailed", Message: text}}
		},
		func(app *argocd.Application, text string) {
			app.Operation = &argocd.Operation{}
			app.Status.OperationState.Phase, app.Status.OperationState.Message, app.Status.OperationState.RetryCount = "Running", text, random.IntN(2)
		},
		func(app *argocd.Application, text string) {
			kind := []string{"SyncError", "ComparisonError", "UnknownError"}[random.IntN(3)]
			app.Status.Conditions = []argocd.Condition{{Type: kind, Message: text}}
		},
		func(app *argocd.Application, text string) {
			app.Status.Health = argocd.Health{Status: argocd.StatusDegraded, Message: text}
			app.Status.Resources = []argocd.Resource{{Kind: "Certificate", Health: &app.Status.Health}}
		},
	}
	for range 2000 {
		text, secret := testenv.ForeignMessage(random)
		facts := deliveredFacts(t)
		switch random.IntN(3) {
		case 1: // It has left the sidecar, and its live objects may still hold a password.
			facts = deliveredFacts(t, sidecarSource, "{chart: a}", "  resources: []", "  history: [{source: {plugin: {name: helmbridge}}}]")
			facts.Change = nil
		case 2: // It descends from an Application that uses the sidecar.
			facts = deliveredFacts(t, sidecarSource, "{chart: a}")
			facts.Change, facts.Child, facts.SecretSpec = nil, true, true
			text = []string{"", "Failed to load target state: "}[random.IntN(2)] + text
		}
		places[random.IntN(len(places))](facts.App, text)
		if v := Judge(facts); v.State == Deployed || strings.Contains(v.Sentence(), secret) {
			t.Fatalf("%s\ngives %+v", text, v)
		}
	}
}

func TestWhichDescendantsCount(t *testing.T) {
	child := application(t, "spec: {source: {chart: a}}")
	untouched := Baseline{child.Key(): fingerprint(child)}
	for name, c := range map[string]struct {
		baseline   Baseline
		remembered map[string]bool
		counts     bool
	}{
		"there is no before":                   {nil, nil, true},
		"an untouched sibling":                 {untouched, nil, false},
		"a new child":                          {Baseline{}, nil, true},
		"an altered child":                     {Baseline{child.Key(): "other"}, nil, true},
		"one that a failed wait has counted":   {untouched, map[string]bool{child.Key(): true}, true},
		"one that it has not, without a write": {nil, map[string]bool{noChild: true}, false},
		"its parent synced after that wait":    {untouched, map[string]bool{allChildren: true}, true},
	} {
		if o := newOrigin(nil, c.baseline, c.remembered); o.countsApp(child) != c.counts || o.children[child.Key()] != c.counts {
			t.Errorf("%s: want %v", name, c.counts)
		}
	}
}
