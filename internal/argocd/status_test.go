package argocd

import (
	"strings"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func failingWith(message string) *Application {
	return &Application{Status: Status{Conditions: []Condition{{"ComparisonError", message}}}}
}

const loadFailure = "Failed to load target state: failed to generate manifest for source 1 of 1: rpc error: code = Unknown desc = "

func TestARenderErrorLeadsWithItsCause(t *testing.T) {
	plugin := parsed[Status](t, testenv.StatusBroken("ConfigMap a/b does not exist")).Conditions[0].Message
	for message, want := range map[string]RenderError{
		plugin: {Cause: "ConfigMap a/b does not exist", Lasting: true, OfSources: true},
		strings.Replace(plugin, "desc = ", "desc = Manifest generation error (cached): ", 1): {Cause: "ConfigMap a/b does not exist", Lasting: true, OfSources: true},
		loadFailure + "Manifest generation error (cached): failed to execute helm template command: " +
			"`helm template . --name-template a` failed exit status 1: Error: pin is wrong\n": {Cause: "pin is wrong", Lasting: true, OfSources: true},
		loadFailure + "error fetching chart: `helm pull --destination /tmp/a` failed exit status 1: Error: connection refused": {
			Cause: "connection refused", OfSources: true, Outage: true,
		},
		loadFailure + "open /tmp/a: no such file": {Cause: "open /tmp/a: no such file", OfSources: true},
		loadFailure + `Object 'Kind' is missing in '{"stringData":{"password":"CANARY"}}'`: {
			Cause: "Object 'Kind' is missing in a rendered document", OfSources: true,
		},
		"Failed to compare desired state to live state: denied": {Cause: "Failed to compare desired state to live state: denied"},
	} {
		if got := failingWith(message).RenderError(); *got != want {
			t.Errorf("%s\ngives %+v, want %+v", message, *got, want)
		}
	}
}

func TestSyncFoundCommits(t *testing.T) {
	const pinned = "sync: {revisions: [v1, c1]}"
	git, sidecar := []Reference{{Route: RouteGit, Source: 1}}, []Reference{{Route: RouteSidecar}}
	for name, c := range map[string]struct {
		operation, synced string
		references        []Reference
		want              bool
	}{
		"a rollout":                     {"", "c2", git, true},
		"a rollout before the write":    {"", "c1", git, false},
		"a retry with refresh":          {pinned + ", retry: {refresh: true}", "c2", git, true},
		"a rollout after a pinned sync": {pinned + ", initiatedBy: {username: applicationset-controller}", "c2", git, true},
		"another retry":                 {pinned, "c2", git, false},
		"the sidecar":                   {"", "c2", sidecar, false},
		"no reference":                  {"", "c2", nil, false},
	} {
		app := &Application{Status: *parsed[Status](t, "{sync: {revisions: [v1, c2]}, "+
			"operationState: {retryCount: 1, operation: {"+c.operation+"}, syncResult: {revisions: [v1, "+c.synced+"]}}}")}
		app.Spec.Sources = []Source{{Chart: "a"}, {Ref: "infra"}}
		app.Status.Sync.ComparedTo.Sources.Sources = app.Spec.Sources
		if got := app.SyncFoundCommits(c.references); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func FuzzRenderError(f *testing.F) {
	f.Add("a", "b")
	f.Add("rpc error: code = Internal desc = ", "`x` failed exit status 2: y")
	f.Fuzz(func(t *testing.T, before, after string) {
		if cause := failingWith(before + loadFailure + after).RenderError().Cause; strings.Contains(cause, "rpc error: code = Unknown desc = ") {
			t.Errorf("a wrapper is left in %q", cause)
		}
	})
}

func TestAnEarlierCommitsFailedSyncIsNotHeldAgainstTheNext(t *testing.T) {
	for synced, wantFailure := range map[string]bool{"old": false, "new": true} {
		app := parsed[Application](t, `
spec: {sources: [{chart: a}, {ref: infra}]}
status:
  sync: {revisions: [1.0.0, new]}
  operationState: {phase: Failed, syncResult: {sources: [{chart: a}, {ref: infra}], revisions: [1.0.0, `+synced+`]}}`)
		if err := app.SyncError(); (err != nil) != wantFailure {
			t.Errorf("after a failed sync of %s: got %v", synced, err)
		}
	}
}

func TestAStatusLacksTheNullsOfValuesObject(t *testing.T) {
	for compared, want := range map[string]bool{"{a: {}, c: 1}": true, "{a: {b: null}, c: 1}": true, "{a: {}, c: 2}": false} {
		app := parsed[Application](t, `
spec: {source: {helm: {valuesObject: {a: {b: null}, c: 1}}}}
status: {sync: {comparedTo: {source: {helm: {valuesObject: `+compared+`}}}}}`)
		if app.ComparedToSpec() != want {
			t.Errorf("compared to %s: got %v", compared, !want)
		}
	}
}
