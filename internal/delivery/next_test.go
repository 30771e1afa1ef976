package delivery

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

var now = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

var (
	byGit     = []argocd.Reference{{Route: argocd.RouteGit, Key: "values.yaml", Source: 1}}
	bySidecar = []argocd.Reference{{Route: argocd.RouteSidecar, Key: "values.yaml"}}
)

// synced is an automated Application at rest, which has rendered and synced the commit c1.
const synced = `
metadata: {name: shop, annotations: {}}
spec: {syncPolicy: {automated: {}}, destination: {namespace: a}, sources: [{chart: a}, {ref: infra}]}
operation: null
status:
  conditions: []
  resources: [{kind: Deployment}]
  sync: {status: Synced, revisions: [v1, c1], comparedTo: {destination: {namespace: a}, sources: [{chart: a}, {ref: infra}]}}
  operationState:
    phase: Succeeded
    message: done
    startedAt: "2026-06-01T11:00:00Z"
    operation: {initiatedBy: {automated: true}}
    syncResult: {revisions: [v1, c1], sources: [{chart: a}, {ref: infra}]}`

// An edit is a text in synced, and its replacement.
type edit [2]string

var (
	outOfSync    = edit{"status: Synced", "status: OutOfSync"}
	newCommit    = edit{"revisions: [v1, c1], comparedTo", "revisions: [v1, c2], comparedTo"}
	newSpec      = edit{"syncResult: {revisions: [v1, c1], sources: [{chart: a}", "syncResult: {revisions: [v1, c1], sources: [{chart: old}"}
	manual       = edit{"syncPolicy: {automated: {}}", "syncPolicy: {}"}
	refreshAsked = edit{"annotations: {}", "annotations: {argocd.argoproj.io/refresh: normal}"}
	withHooks    = edit{"{kind: Deployment}", "{kind: Job, hook: true}"}
	marked       = edit{"message: done", "message: 'helmbridge: synced with earlier values. done'"}
	laterSync    = edit{"T11:00:00Z", "T11:59:59Z"}
	terminated   = edit{"phase: Succeeded\n    message: done", "phase: Failed\n    message: Operation terminated"}
	automatedOp  = edit{"operation: null", "operation: {initiatedBy: {automated: true}}"}
	personsOp    = edit{"operation: null", "operation: {initiatedBy: {username: admin}}"}
	forHealth    = running("waiting for healthy state of apps/StatefulSet/db", 0)
	forHook      = running("waiting for completion of hook batch/Job/migrate", 0)
	outage       = failing("connection refused")
	refused      = failing("`helm template .` failed exit status 1: no")
)

func running(message string, retries int) edit {
	return edit{"phase: Succeeded\n    message: done", fmt.Sprintf("phase: Running\n    message: %s\n    retryCount: %d", message, retries)}
}

func failing(message string) edit {
	return edit{"conditions: []", fmt.Sprintf("conditions: [{type: ComparisonError, message: %q}]", message)}
}

func app(t *testing.T, edits ...edit) *argocd.Application {
	t.Helper()
	text := synced
	for _, e := range edits {
		if !strings.Contains(text, e[0]) {
			t.Fatalf("the Application has no %q", e[0])
		}
		text = strings.Replace(text, e[0], e[1], 1)
	}
	parsed := &argocd.Application{}
	testenv.Check(t, yaml.Unmarshal([]byte(text), parsed))
	return parsed
}

func TestNext(t *testing.T) {
	closed := func() bool { return true }
	due := func(need Need, cause Cause) State { return State{Phase: Due, Need: need, Cause: cause} }
	refreshing := func(need Need, cause Cause) State {
		return State{Phase: Refreshing, Need: need, Cause: cause, Before: app(t)}
	}
	stopping := State{Phase: Stopping, Before: app(t)}
	git, sidecar := Facts{References: byGit}, Facts{References: bySidecar}
	for _, c := range []struct {
		name   string
		state  State
		facts  Facts
		edits  []edit
		action Action
		phase  Phase
		need   Need
	}{
		{"nothing to do", State{}, git, nil, Rest, AtRest, 0},
		{"a hotfix stays", State{}, sidecar, []edit{outOfSync}, Rest, AtRest, 0},
		{"writes have not settled", State{}.Want(NewSync, Change), sidecar, nil, Wait, Settling, NewSync},
		{"writes have settled", State{}.Want(NewSync, Change), Facts{Settled: true}, nil, Refresh, Refreshing, NewSync},
		{"a pause has not ended", due(NewSync, Change).Failed(now), sidecar, nil, Wait, Due, NewSync},
		{"another refresh is being served", due(NewCommit, Change), git, []edit{refreshAsked}, Wait, Due, NewCommit},
		{"a commit does not disturb a sync", due(NewCommit, Change), git, []edit{automatedOp, forHook}, Refresh, Refreshing, NewCommit},
		{"a render waits for a running hook", due(NewSync, Change), sidecar, []edit{automatedOp, forHook}, Wait, Due, NewSync},
		{"unused renders go meanwhile", due(NewSync, Change), Facts{HasUnusedRenders: true}, []edit{automatedOp, forHook}, ClearUnusedRenders, Due, NewSync},
		{"a retrying sync is ended", due(NewSync, Change), sidecar, []edit{automatedOp, running("failed", 1)}, StopSync, Due, NewSync},
		{"but not while its hook runs", due(NewSync, Change), sidecar, []edit{automatedOp, running("waiting for completion of hook", 1)}, Wait, Due, NewSync},
		{"a sync that waits for health is ended", due(NewSync, Change), sidecar, []edit{automatedOp, forHealth}, StopSync, Due, NewSync},
		{"but not a person's", due(NewSync, Change), sidecar, []edit{personsOp, forHealth}, Wait, Due, NewSync},
		{"nor one that has just begun", due(NewSync, Change), sidecar, []edit{automatedOp, forHealth, laterSync}, Wait, Due, NewSync},
		{"nor in a closed window", due(NewSync, Change), Facts{WindowClosed: closed}, []edit{automatedOp, forHealth}, Wait, Due, NewSync},
		{"nor without automated sync", due(NewSync, Change), sidecar, []edit{automatedOp, forHealth, manual}, Wait, Due, NewSync},
		{"unless its rollout follows", due(NewSync, Change), Facts{RolloutCanSync: true}, []edit{automatedOp, forHealth, manual}, StopSync, Due, NewSync},
		{"a rollout's hooks make a commit wait", due(NewCommit, Change), Facts{RolloutSyncs: true}, []edit{automatedOp, forHook, withHooks}, Wait, Due, NewSync},
		{"but not without hooks", due(NewCommit, Change), Facts{RolloutSyncs: true}, []edit{automatedOp, forHealth}, Refresh, Refreshing, NewCommit},
		{"a later step waits", due(NewSync, Change), Facts{Turn: AfterEarlierSteps}, nil, Wait, Due, NewSync},
		{"a step that is due syncs first", due(NewSync, Change), Facts{Turn: AfterItsSync}, nil, Wait, Due, NewSync},

		{"no answer yet", refreshing(NewSync, Change), sidecar, []edit{refreshAsked}, Wait, Refreshing, NewSync},
		{"an overlooked request", refreshing(NewSync, Change), Facts{TouchAt: now.Add(-1)}, []edit{refreshAsked}, Touch, Refreshing, NewSync},
		{"a proven answer", refreshing(NewSync, Change), sidecar, []edit{marked}, Finish, AtRest, 0},
		{"a render may have been under way", refreshing(NewSync, Change), Facts{Renders: RendersUnproven}, nil, Wait, Due, NewRender},
		{"and of other revisions", refreshing(NewSync, Change), Facts{Renders: RendersUnproven}, []edit{newCommit}, Wait, Due, NewSync},
		{"no entry in Redis", refreshing(NewSync, Change), Facts{Renders: RendersMissing}, nil, ReportMissingRenders, Due, NewSync},
		{"another commit", refreshing(NewCommit, Change), Facts{LacksCommit: true}, nil, ReportOtherCommit, Due, NewCommit},
		{"a change that no sync took", refreshing(NewRender, Change), sidecar, []edit{outOfSync}, Wait, Due, NewSync},
		{"a retry finds a hotfix", refreshing(NewRender, Retry), sidecar, []edit{outOfSync}, Finish, AtRest, 0},
		{"a recheck finds a hotfix", refreshing(NewRender, Recheck), sidecar, []edit{outOfSync}, Finish, AtRest, 0},

		{"an outage is retried", State{}, git, []edit{outage}, Wait, Due, NewRender},
		{"Helm's refusal of a commit is not", State{}, git, []edit{refused}, Rest, AtRest, 0},
		{"the sidecar's refusal is", State{}, sidecar, []edit{refused}, Wait, Due, NewRender},
		{"a stranger's outage is not", State{}, Facts{}, []edit{outage}, Rest, AtRest, 0},
		{"an older commit shows", State{}, Facts{LacksCommit: true}, nil, Wait, Due, NewCommit},
		{"stale renders", State{}, Facts{HasStaleRenders: true}, nil, ClearStaleRenders, AtRest, 0},
		{"only hooks can differ", State{}, git, []edit{newCommit, withHooks}, StartSync, AtRest, 0},
		{"in a closed window", State{}, Facts{References: byGit, WindowClosed: closed}, []edit{newCommit, withHooks}, Wait, AtRest, 0},
		{"a new commit without hooks", State{}, git, []edit{newCommit}, Rest, AtRest, 0},
		{"other keys alone", State{}, Facts{References: byGit, EqualCommits: map[int]string{1: "c2"}}, []edit{newCommit, withHooks}, Refresh, Refreshing, NewCommit},
		{"Argo CD passed over the commit", State{}, git, []edit{newCommit, outOfSync}, Refresh, Refreshing, NewSync},
		{"marked while it was manual", State{}, sidecar, []edit{marked, outOfSync}, Refresh, Refreshing, NewSync},
		{"an old commit waits for health", State{}, git, []edit{newCommit, automatedOp, forHealth}, StopSync, Stopping, 0},
		{"the present commit does", State{}, git, []edit{automatedOp, forHealth}, Rest, AtRest, 0},
		{"somebody's old spec does", State{}, git, []edit{newSpec, automatedOp, forHealth}, Rest, AtRest, 0},
		{"our own old spec does", State{}, Facts{OwnsSpec: true}, []edit{newSpec, automatedOp, forHealth}, StopSync, Stopping, 0},
		{"an overlooked sync", State{}, Facts{TouchAt: now.Add(-1)}, []edit{automatedOp}, Touch, AtRest, 0},

		{"the stop is under way", stopping, git, []edit{newCommit, automatedOp, forHealth}, Wait, Stopping, 0},
		{"the values returned meanwhile", stopping, git, []edit{terminated}, Wait, Due, NewSync},
		{"a stopped sync has skipped its hooks", State{}, git, []edit{newCommit, terminated}, StartSync, AtRest, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts := c.facts
			facts.App, facts.Now = app(t, c.edits...), now
			if facts.WindowClosed == nil {
				facts.WindowClosed = func() bool { return false }
			}
			if action, next := Next(c.state, facts); action != c.action || next.Phase != c.phase || next.Need != c.need {
				t.Errorf("got %q with phase %d and need %d, want %q with %d and %d", action, next.Phase, next.Need, c.action, c.phase, c.need)
			}
		})
	}
}

func TestNothingPublishedNothingSynced(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	statuses := [][]edit{nil, {outOfSync}, {outage}, {refused}, {outOfSync, refreshAsked}, {outOfSync, withHooks}, {withHooks}, {automatedOp, forHealth}}
	var apps []*argocd.Application
	for _, edits := range statuses {
		apps = append(apps, app(t, edits...))
	}
	var state State
	refreshes := 0
	for step := range 20_000 {
		if random.IntN(20) == 0 {
			state = state.Want(NewRender, Recheck)
		}
		facts := Facts{
			App: apps[random.IntN(len(apps))], References: [][]argocd.Reference{byGit, bySidecar}[random.IntN(2)], Now: now.Add(time.Duration(step) * time.Minute),
			Settled: true, WindowClosed: func() bool { return false }, Renders: Renders(random.IntN(3)), LacksCommit: random.IntN(9) == 0,
		}
		var action Action
		if action, state = Next(state, facts); action == StartSync || action == StopSync || state.Need == NewSync {
			t.Fatalf("step %d: %q with the state %+v", step, action, state)
		}
		if action == Refresh {
			refreshes++
		}
	}
	if refreshes == 0 {
		t.Error("nothing was refreshed")
	}
}

func TestASyncBeforeARecheck(t *testing.T) {
	for name, c := range map[string]struct {
		state State
		edits []edit
		want  Cause
	}{
		"no sync":                    {State{}.Want(NewRender, Recheck), []edit{outOfSync}, Recheck},
		"it may take the old render": {State{}.Want(NewRender, Recheck), []edit{personsOp}, Change},
		"there is no render to take": {State{}.Want(NewRender, Recheck), []edit{personsOp, outage}, Recheck},
		"a commit is never stale":    {State{}.Want(NewCommit, Recheck), []edit{personsOp}, Recheck},
		"the old render is gone":     {State{Phase: Refreshing, Need: NewRender, Cause: Recheck}, []edit{personsOp}, Recheck},
		"only an error is retried":   {State{}.Want(NewRender, Retry), []edit{personsOp}, Retry},
	} {
		if got := c.state.Seeing(app(t, c.edits...)).Cause; got != c.want {
			t.Errorf("%s: got the cause %d, want %d", name, got, c.want)
		}
	}
}

func TestRequest(t *testing.T) {
	type request struct{ hard, mark, clearResults bool }
	rolling := Facts{References: byGit, RolloutSyncs: true}
	cleared := edit{"message: done", "message: done. helmbridge has cleared its results for the next rollout"}
	for name, c := range map[string]struct {
		state State
		facts Facts
		edits []edit
		want  request
	}{
		"a commit":                     {State{Need: NewCommit, Cause: Change}, Facts{References: byGit}, []edit{withHooks}, request{}},
		"a sync on the Git route":      {State{Need: NewSync, Cause: Change}, Facts{References: byGit}, nil, request{hard: true, mark: true}},
		"a sync through the sidecar":   {State{Need: NewSync, Cause: Change}, Facts{References: bySidecar}, nil, request{mark: true}},
		"a rollout":                    {State{Need: NewCommit, Cause: Change}, rolling, nil, request{}},
		"a rollout with hooks":         {State{Need: NewCommit, Cause: Change}, rolling, []edit{withHooks}, request{clearResults: true}},
		"only cleared results had one": {State{Need: NewCommit, Cause: Change}, rolling, []edit{cleared}, request{clearResults: true}},
		"it may have synced since":     {State{Need: NewRender, Cause: Change, Repeated: true}, rolling, []edit{withHooks}, request{hard: true}},
		"nothing was published":        {State{Need: NewCommit, Cause: Recheck}, rolling, []edit{withHooks}, request{}},
	} {
		c.facts.App = app(t, c.edits...)
		if r := c.state.Request(c.facts); (request{r.Hard, r.Mark, r.ClearResults}) != c.want {
			t.Errorf("%s: got %+v, want %+v", name, r, c.want)
		}
	}
}

func TestASyncThatMayMixCommits(t *testing.T) {
	pinned := func(retry string) edit {
		return edit{"operation: null", "operation: {sync: {revisions: [v1, c1]}, retry: {" + retry + "}}"}
	}
	again := running("Retrying operation", 1)
	for name, c := range map[string]struct {
		edits []edit
		want  Need
	}{
		"no sync":                        {nil, NewCommit},
		"it names its revisions":         {[]edit{pinned("limit: 5"), again}, NewCommit},
		"a rollout has asked for it":     {[]edit{automatedOp}, NewSync},
		"it has begun":                   {[]edit{automatedOp, running("done", 0)}, NewSync},
		"it has applied its first wave":  {[]edit{automatedOp, forHook}, NewCommit},
		"retry.refresh, a first attempt": {[]edit{pinned("refresh: true"), running("done", 0)}, NewCommit},
		"retry.refresh, a later one":     {[]edit{pinned("refresh: true"), again}, NewSync},
	} {
		syncing := app(t, c.edits...)
		if got := NeedFor(syncing, byGit[0]); got != c.want {
			t.Errorf("%s: got the need %d, want %d", name, got, c.want)
		}
		if got := (State{}).Want(NewCommit, Change).Seeing(syncing).Need; got != c.want {
			t.Errorf("%s, seen after the change: got the need %d, want %d", name, got, c.want)
		}
		if got := (State{}).Want(NewCommit, Recheck).Seeing(syncing).Need; got != NewCommit {
			t.Errorf("%s, with nothing published: got the need %d", name, got)
		}
	}
}

func TestAFailureBarelyOutlivesItsCause(t *testing.T) {
	for _, lasts := range []time.Duration{time.Second, 8 * time.Second, time.Minute} {
		state := State{NotBefore: now}
		for state.NotBefore.Before(now.Add(lasts)) {
			state = state.Failed(state.NotBefore)
		}
		if late := state.NotBefore.Sub(now.Add(lasts)); late > max(lasts/4, minFailurePause) {
			t.Errorf("after a fault of %s, the next attempt comes %s late", lasts, late)
		}
	}
}

func TestAfterWrite(t *testing.T) {
	moved := edit{"destination: {namespace: a}, sources", "destination: {namespace: b}, sources"}
	option := edit{"automated: {}}", "automated: {}, syncOptions: [CreateNamespace=true]}"}
	for name, c := range map[string]struct {
		edits []edit
		want  Need
	}{
		"a label":                     {nil, 0},
		"a label beside a hotfix":     {[]edit{outOfSync}, 0},
		"another destination":         {[]edit{moved}, NewSync},
		"with new sources as well":    {[]edit{moved, newSpec}, 0},
		"a sync option":               {[]edit{option, outOfSync}, NewRender},
		"pruning":                     {[]edit{{"automated: {}", "automated: {prune: true}"}}, NewRender},
		"the namespace's labels":      {[]edit{{"automated: {}}", "automated: {}, managedNamespaceMetadata: {labels: {a: b}}}"}}, NewRender},
		"a field is no more ignored":  {[]edit{{"comparedTo: {", "comparedTo: {ignoreDifferences: [{kind: A}], "}}, NewRender},
		"a person's sync had options": {[]edit{option, {"operation: {initiatedBy: {automated: true}}", "operation: {}"}}, 0},
	} {
		if written := app(t, c.edits...); afterWrite(written, written).Need != c.want {
			t.Errorf("%s: got %+v, want the need %d", name, afterWrite(written, written), c.want)
		}
	}
}

func TestNextForSet(t *testing.T) {
	const asked = "metadata: {annotations: {argocd.argoproj.io/application-set-refresh: 'true'}}\n"
	const failed = "status: {conditions: [{type: ErrorOccurred, status: 'True'}]}"
	for _, c := range []struct {
		name, set string
		state     SetState
		action    Action
		awaited   bool
	}{
		{"at rest", failed, SetState{}, Rest, false},
		{"writes have not settled", "{}", SetState{Phase: Settling}, Wait, true},
		{"due", "{}", SetState{Phase: Due}, Refresh, true},
		{"an earlier request is being served", asked, SetState{Phase: Due}, Wait, true},
		{"a failure has left the annotation", asked + failed, SetState{Phase: Due}, Refresh, true},
		{"no answer yet", asked, SetState{Phase: Refreshing}, Wait, true},
		{"the first answer proves too little", "{}", SetState{Phase: Refreshing}, Wait, true},
		{"the second is enough for a verdict", "{}", SetState{Phase: Refreshing, Rounds: 1}, Wait, false},
		{"the last", "{}", SetState{Phase: Refreshing, Rounds: allRounds - 1}, Finish, false},
		{"a failure is an answer", asked + failed, SetState{Phase: Refreshing}, Finish, false},
	} {
		set := &argocd.ApplicationSet{}
		testenv.Check(t, yaml.Unmarshal([]byte(c.set), set))
		if action, next := NextForSet(c.state, set, now, false); action != c.action || next.Awaited() != c.awaited {
			t.Errorf("%s: got %q and %+v", c.name, action, next)
		}
	}
}
