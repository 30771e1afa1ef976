package verdict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/once"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// gatherTime is how long a look waits for one more write of the same apply.
const gatherTime = 100 * time.Millisecond

// Watcher reads what Judge needs. It writes nothing but our own objects' annotations, and is safe for concurrent use.
type Watcher struct {
	Client *kube.Client
	Scope  argocd.Scope
	// Timeout is how long a wait goes on while nothing makes progress; zero means rolloutTimeout or defaultTimeout.
	Timeout time.Duration
	// Progress, if set, gets a line whenever a wait finds a consumer in another state, or for another reason.
	Progress func(ctx context.Context, line string)
	// ExpectsServer asks for the server's answer even where no Application depends on it.
	ExpectsServer bool
	// Loader, if set, fetches the files in Git that may override a value.
	Loader *reposerver.Loader
	// Renderer evaluates ApplicationSets.
	Renderer *chart.Renderer
	// HookChanges, if set, reports whether a preview has shown that the changes alter a hook of the Application with this key.
	HookChanges func(app string) bool

	surveying  sync.Mutex
	survey     *argocd.Survey
	surveyedAt time.Time
	// planned holds the other objects that Predict has read.
	planned liveObjects
	// baselines holds, for each object that this run writes, the Baseline from before that.
	baselines sync.Map

	looking sync.Mutex
	// unjudged are the changes that the latest call of AwaitBriefly answers for, and handOver ends that call.
	unjudged []Change
	handOver context.CancelCauseFunc
}

// Survey returns a look at the cluster that began after a time. Calls that overlap share one.
func (w *Watcher) Survey(ctx context.Context, after time.Time) *argocd.Survey {
	w.surveying.Lock()
	defer w.surveying.Unlock()
	if w.survey != nil && w.surveyedAt.After(after) {
		return w.survey
	}
	began := time.Now()
	survey := w.Scope.Survey(ctx, w.Client)
	if ctx.Err() == nil {
		w.survey = survey
		w.surveyedAt = began
	}
	return survey
}

func (w *Watcher) answer(ctx context.Context, namespace string) (a Answer) {
	if a.Server, a.Err = protocol.ReadServer(ctx, w.Client, namespace); a.Err == nil {
		a.Record, a.Err = protocol.ReadRecord(ctx, w.Client, namespace)
	}
	return a
}

// Predict gives the verdicts that are known before a write, from one look at the cluster for the whole run.
func (w *Watcher) Predict(ctx context.Context, goal Stage, change Change) Results {
	return w.PredictIn(ctx, w.Survey(ctx, time.Time{}), goal, change)
}

// PredictIn is Predict for changes that come together, among the Applications of a survey.
func (w *Watcher) PredictIn(ctx context.Context, survey *argocd.Survey, goal Stage, changes ...Change) Results {
	j := w.newJudging(ctx, survey, goal, &w.planned, changes...)
	answers := once.Map[kube.ID, Answer]{}
	for _, c := range j.cases {
		c.Answer, _ = answers.Do(c.Change.ID, func() (Answer, error) { return w.plannedAnswer(ctx, survey, c.Change.ID), nil })
		c.Verdict = Predict(c.Facts)
	}
	return j.results()
}

func (w *Watcher) plannedAnswer(ctx context.Context, survey *argocd.Survey, id kube.ID) Answer {
	if id.Namespace != survey.ValuesNamespace && len(survey.Readers()[id]) > 0 {
		return w.answer(ctx, id.Namespace)
	}
	return Answer{Server: survey.Server, Err: survey.ServerErr}
}

// CheckCovered fails if the sidecar reads the object for an Application, and no installed server would deliver a change to that.
// Argo CD would then go on with its cached render, and could return to it for a day. It comes before each write, so it also takes the Baseline.
func (w *Watcher) CheckCovered(ctx context.Context, id kube.ID, projects []string) error {
	survey := w.Survey(ctx, time.Time{})
	w.keepBaseline(ctx, id)
	check := func(answer Answer) error {
		for _, consumer := range survey.ConsumersOf(argocd.Granted{id: projects}) {
			for _, r := range consumer.References {
				if err := answer.uncovered(consumer.App, r); err != nil && onSidecarRoute(r) && consumer.App.Spec.SourceHydrator == nil {
					return fmt.Errorf("%s reads it through the sidecar, and would keep its cached render: %w", consumer.App, err)
				}
			}
		}
		return nil
	}
	err := check(w.plannedAnswer(ctx, survey, id))
	// The same apply may have installed a server just now, which takes a moment to be elected.
	for attempt := 0; err != nil && attempt < 6 && sleep(ctx, time.Duration(attempt)*200*time.Millisecond); attempt++ {
		err = check(w.answer(ctx, id.Namespace))
	}
	return err
}

var errHandedOver = errors.New("a later write looks at the outcome of this one too")

// AwaitBriefly is Await without a goal. If another call comes meanwhile, it returns nothing and leaves its change to that one. Terraform
// makes ten writes at a time, so if each waited, the server would find a pause after each ten, and sync for each.
func (w *Watcher) AwaitBriefly(ctx context.Context, change Change) Results {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w.looking.Lock()
	if w.handOver != nil {
		w.handOver(errHandedOver)
	}
	w.handOver = cancel
	w.unjudged = append(w.unjudged, change)
	changes := slices.Clone(w.unjudged)
	w.looking.Unlock()

	var report Results
	if sleep(ctx, gatherTime) {
		report = w.Await(ctx, Wait{}, changes...)
	}
	w.looking.Lock()
	defer w.looking.Unlock()
	if errors.Is(context.Cause(ctx), errHandedOver) {
		return Results{}
	}
	w.unjudged = nil
	return report
}

// ClearPending removes the marks of each object for which the report leaves nothing to do.
func (w *Watcher) ClearPending(ctx context.Context, report Results) error {
	var group errgroup.Group
	group.SetLimit(10)
	for _, change := range report.Changes {
		if change.Object == nil || !protocol.Pending(change.Object) || report.Pending(change.ID) {
			continue
		}
		group.Go(func() error {
			err := w.Client.RemoveAnnotations(ctx, change.ID, change.Object.ResourceVersion, protocol.PendingAnnotation, protocol.RequestAnnotation)
			// After a later write the mark is that writer's to remove.
			if errors.Is(err, kube.ErrConflict) || errors.Is(err, kube.ErrNotFound) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
