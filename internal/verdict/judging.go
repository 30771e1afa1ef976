package verdict

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// judging is the verdicts on some changes, while they are being reached.
type judging struct {
	*Watcher
	survey *argocd.Survey
	goal   Stage
	// timeout limits the whole wait, unless it is zero.
	timeout time.Duration
	changes []Change
	objects *liveObjects
	cases   []*consumerCase
	origins map[*Change]*origin
	// general holds what concerns no single Application.
	general []Outcome

	// rollouts holds the ApplicationSets as the last reading found them.
	rollouts *once.Map[kube.Target, *argocd.Rollout]
	merged   map[mergeKey]*values.Stack
}

// consumerCase is one change in one consumer, or in one of its descendants.
type consumerCase struct {
	Facts
	Verdict
	origin *origin
	// group is set, and App is nil, for an ApplicationSet or a pattern of names.
	group *group
	// step is its step of a RollingSync, or 0.
	step int
	// since is when it came into its state, and closed is set once that stands.
	since  time.Time
	closed bool
	// underWayAt is when a rollout or hook was last seen to run.
	underWayAt time.Time
	// unread is set for a child until its first reading.
	unread bool
	// furthest is the stage that it has reached at best, and readErr is why the last reading failed.
	furthest Stage
	readErr  error
	// readyPods is the most that it has had, and shown is the last line of progress.
	readyPods int
	shown     string
}

type mergeKey struct {
	app    *argocd.Application
	source int
}

// liveObjects reads each object once.
type liveObjects = once.Map[kube.ID, *kube.Object]

func (w *Watcher) newJudging(ctx context.Context, survey *argocd.Survey, goal Stage, objects *liveObjects, changes ...Change) *judging {
	j := &judging{
		Watcher: w, survey: survey, goal: goal, changes: changes, objects: objects,
		rollouts: &once.Map[kube.Target, *argocd.Rollout]{}, merged: map[mergeKey]*values.Stack{}, origins: map[*Change]*origin{},
	}
	for i := range changes {
		for _, consumer := range survey.ConsumersOf(changes[i].granted()) {
			j.add(ctx, &changes[i], consumer)
		}
	}
	return j
}

func (j *judging) add(ctx context.Context, change *Change, consumer argocd.Consumer) {
	app := consumer.App
	c := &consumerCase{Facts: Facts{Goal: j.goal, App: app, Change: change, References: j.survey.ReferencesOf(app), Projects: j.survey.Projects}}
	c.origin = j.originOf(change)
	c.FilesRead = j.Loader != nil
	if change.Object != nil {
		c.Overrides = change.overrides(consumer.References, func(index int) *values.Stack { return j.mergedValues(ctx, consumer, index) })
	}
	c.SecretSpec = j.survey.HasSecretSpec(app)
	c.HookUsesChange = j.hookChanges(app)
	j.readRollout(ctx, c)
	j.cases = append(j.cases, c)
}

func (w *Watcher) hookChanges(app *argocd.Application) bool {
	return w.HookChanges != nil && w.HookChanges(app.Key())
}

// Get reads the changed objects as they were last written, and the others live. Entries of one shared object come as several changes.
func (j *judging) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	var latest *kube.Object
	for _, c := range j.changes {
		if c.ID == id && c.Object != nil && (latest == nil || kube.Newer(c.Object.ResourceVersion, latest.ResourceVersion)) {
			latest = c.Object
		}
	}
	if latest != nil {
		return latest, nil
	}
	return j.objects.Do(id, func() (*kube.Object, error) { return j.Client.Get(ctx, id) })
}

func (j *judging) mergedValues(ctx context.Context, consumer argocd.Consumer, index int) *values.Stack {
	key := mergeKey{consumer.App, index}
	if j.merged[key] == nil && j.Loader != nil && consumer.Admission == argocd.Admitted {
		loader := *j.Loader
		loader.Scope = j.survey.Scope
		loader.Pipeline.Resolver.Objects = j
		if in, err := loader.Load(ctx, consumer.App, index); err == nil {
			j.merged[key] = &in.Values.Stack
		}
	}
	if j.merged[key] == nil {
		j.merged[key] = reposerver.ValuesWithoutFetching(ctx, j.survey.Scope, j, consumer.App, index)
	}
	return j.merged[key]
}

// explainMissingConsumers says where the Applications could not be looked at, and where a change seems to have none.
func (j *judging) explainMissingConsumers(ctx context.Context) {
	var elsewhere *argocd.Survey
	for _, change := range j.changes {
		add := func(summary string, level Level, v Verdict) {
			j.general = append(j.general, Outcome{ID: change.ID, Verdict: v, Level: level, summary: summary})
		}
		if err := j.survey.Missed(change.ID); err != nil {
			add("The Applications cannot be read", Error, Verdict{State: Unconfirmed, Reason: err.Error(), Fix: scopeFix, undelivered: true})
			continue
		}
		if server := j.survey.Server; server != nil && len(server.UnwatchedNamespaces) > 0 && server.Watches(change.ID) {
			reason := "Argo CD also takes Applications from " + argocd.Abridge(server.UnwatchedNamespaces) + ", and a consumer there gets no change"
			fix := "Add that to the applicationNamespaces of the server's chart, and to the provider's argocd.application_namespaces."
			add("The server cannot see some namespaces", Warning, Verdict{State: Unconfirmed, Reason: reason, Fix: fix})
		}
		if slices.ContainsFunc(j.cases, func(c *consumerCase) bool { return c.Change.ID == change.ID }) {
			continue
		}
		if elsewhere == nil {
			elsewhere = j.surveyElsewhere(ctx)
		}
		switch missed := elsewhere.ConsumersOf(change.granted()); {
		case len(missed) > 0:
			app := missed[0].App
			// A second Argo CD beside ours is none of this run's business, and one that was never rendered has nothing to lose.
			controller := app.Status.ControllerNamespace
			ours := controller == j.Scope.Namespace || controller != "" && len(j.survey.Apps) == 0
			reason := fmt.Sprintf("Argo CD was looked for in the namespace %s, but %s reads the object", j.Scope.Namespace, app)
			add("Argo CD is in another namespace", map[bool]Level{true: Error, false: Warning}[ours],
				Verdict{State: Unconfirmed, Reason: reason, Fix: scopeFix, undelivered: ours})
		case j.goal > NoStage && change.Object != nil:
			reason := "no Application names the object in a project that is granted it, so there was nothing to wait for"
			add("No Application consumes the change", Warning, Verdict{State: NotRead, Reason: reason})
		}
	}
}

const scopeFix = "The provider's argocd argument, and the flags of the command line, say where Argo CD and its Applications are."

// surveyElsewhere finds the Applications that are out of scope. Without a ClusterRole it finds none.
func (j *judging) surveyElsewhere(ctx context.Context) *argocd.Survey {
	everywhere := j.survey.Scope
	everywhere.ApplicationNamespaces = []string{"*"}
	apps, _ := everywhere.List(ctx, j.Client)
	return &argocd.Survey{Scope: everywhere, Apps: slices.DeleteFunc(apps, func(app *argocd.Application) bool { return j.Scope.Covers(app.Namespace) })}
}
