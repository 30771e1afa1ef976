package verdict

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/appset"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// quietTime is how long a group whose members cannot be predicted must have gained none, before it counts as complete.
const quietTime = 5 * time.Second

// group stands for some Applications: those that an ApplicationSet generates, or those that a pattern matches.
type group struct {
	set *argocd.ApplicationSet
	// expected is what this generation of the set generates.
	expected   appset.Result
	generation int64

	pattern string
	// verdict is that of the last reading, and grewAt is when it last gained a member.
	verdict Verdict
	grewAt  time.Time
}

func awaited(reason, fix string) Verdict {
	return Verdict{State: Unconfirmed, Reason: reason, Fix: fix, retryPolicy: untilTimeout}
}

// AwaitApplications returns once each pattern of the form NAMESPACE/NAME matches an Application, and all those and their descendants reach the goal.
func (w *Watcher) AwaitApplications(ctx context.Context, wait Wait, patterns []string) Results {
	j := w.newJudging(ctx, nil, wait.Goal, &liveObjects{})
	j.timeout = wait.Timeout
	all := newOrigin(nil, nil, nil)
	for _, pattern := range patterns {
		j.cases = append(j.cases, &consumerCase{Facts: Facts{Goal: wait.Goal, AwaitsManualSync: true}, origin: all, group: &group{pattern: pattern}})
	}
	j.wait(ctx, nil)
	return j.results()
}

// addSets makes a case of each ApplicationSet whose generators read one of the changes.
func (j *judging) addSets(ctx context.Context) {
	for i := range j.changes {
		change := &j.changes[i]
		consumers, err := j.survey.SetsOf(ctx, change.granted())
		if err != nil {
			v := Verdict{State: Unconfirmed, Reason: err.Error(), undelivered: true}
			j.general = append(j.general, Outcome{ID: change.ID, Verdict: v, Level: Error, summary: "The ApplicationSets cannot be read"})
		}
		for _, c := range consumers {
			facts := Facts{Goal: j.goal, Change: change, References: c.References}
			j.cases = append(j.cases, &consumerCase{Facts: facts, origin: j.originOf(change), group: &group{set: c.Set}})
		}
	}
}

// read judges the group, and returns those of its members that have their final spec.
func (g *group) read(ctx context.Context, t tree, c *consumerCase) (members []*argocd.Application) {
	if t.survey.AppsErr != nil {
		g.verdict = awaited(t.survey.AppsErr.Error(), scopeFix)
	} else if g.set == nil {
		members, g.verdict = g.match(t)
	} else {
		members, g.verdict = g.generate(ctx, t, c)
	}
	return members
}

func (g *group) match(t tree) ([]*argocd.Application, Verdict) {
	members := slices.DeleteFunc(slices.Clone(t.survey.Apps), func(app *argocd.Application) bool {
		return app.DeletionTimestamp != nil || !doublestar.MatchUnvalidated(g.pattern, app.Key())
	})
	isNew := func(app *argocd.Application) bool { return t.known[app.Key()] == nil }
	switch isGlob := strings.ContainsAny(g.pattern, "*?[{"); {
	case len(members) == 0:
		return nil, awaited("no Application matches it", "Check the name, and what should create it. "+scopeFix)
	case isGlob && (slices.ContainsFunc(members, isNew) || time.Since(g.grewAt) < quietTime):
		return members, stillGrowing
	// Until all others reach the goal, one of them may deploy a further match.
	case isGlob && slices.ContainsFunc(t.open(), func(other *consumerCase) bool { return other.App != nil }):
		return members, stillGrowing
	default:
		return members, Verdict{State: Deployed}
	}
}

// stillGrowing is no fault, so it keeps the wait going without being told.
var stillGrowing = Verdict{State: Deployed, retryPolicy: untilTimeout}

func (g *group) generate(ctx context.Context, t tree, c *consumerCase) ([]*argocd.Application, Verdict) {
	set, err := t.survey.Set(ctx, g.set.Key())
	if err != nil {
		return nil, awaited(err.Error(), "")
	} else if set == nil {
		return nil, Verdict{State: Deployed}
	}
	g.set = set
	if v, decided := c.deliveryToSet(set); decided {
		return nil, v
	}
	if g.generation != set.Generation {
		g.generation = set.Generation
		g.expected = t.survey.EvaluateSet(ctx, t.Renderer, set, asWritten{t.judging, c.Change})
	}
	members, lacking := g.compare(t.survey, c.Change)
	counted := slices.DeleteFunc(slices.Clone(members), func(app *argocd.Application) bool { return !t.origin.countsApp(app) })
	grew := slices.ContainsFunc(counted, func(app *argocd.Application) bool { return t.known[app.Key()] == nil })
	unevaluated := len(g.expected.Unknown) > 0
	ownFaults := appset.Result{Entries: slices.DeleteFunc(slices.Clone(g.expected.Entries), func(e appset.Entry) bool { return !c.Change.owns(e.Key) })}
	const fix = "Fix that, and apply again."
	switch failure := set.Failure(); {
	// A root may deploy its set before the first entry is written, which then waits for what it generates.
	case c.Change == nil && failure != nil && t.lacksObject(ctx, set):
		return nil, Verdict{State: Deployed}
	case failure != nil && len(g.expected.Faults()) > 0 && (len(lacking) > 0 || len(ownFaults.Faults()) > 0):
		return members, Verdict{State: Failed, Reason: c.hideSpec(argocd.Abridge(g.expected.Faults())), Fix: fix}
	case failure != nil && (len(lacking) > 0 || unevaluated):
		return members, Verdict{State: Failed, Reason: kube.Summarize(failure.Error()), Fix: fix, retryPolicy: policyFor(argocd.IsOutage(failure.Error()))}
	case len(lacking) > 0, len(ownFaults.Faults()) > 0, len(set.Status.Conditions) == 0:
		return members, awaited(strings.TrimSuffix("it has not generated its Applications yet: "+argocd.Abridge(lacking), ": "), checkSetController)
	// Only the server's refresh tells when a set has been reconciled.
	case unevaluated && c.Change == nil && (grew || time.Since(g.grewAt) < quietTime):
		return members, stillGrowing
	case c.Change != nil && len(counted) == 0 && len(c.Change.RemovedKeys) == 0:
		return nil, Verdict{State: NoEffect, Reason: "it creates or alters no Application", Fix: "Check that its template uses the value.", Reached: Rendered}
	default:
		return members, Verdict{State: Deployed}
	}
}

// asWritten reads an object as one change left it. Entries of a shared object are judged together, and each wrote another version.
type asWritten struct {
	others source.Reader
	change *Change
}

func (r asWritten) Get(ctx context.Context, id kube.ID) (*kube.Object, error) {
	if r.change != nil && r.change.ID == id && r.change.Object != nil {
		return r.change.Object, nil
	}
	return r.others.Get(ctx, id)
}

const checkSetController = "Check that the ApplicationSet controller runs."

// compare parts the Applications that the change answers for into those that are as the set should generate them, and the names of the rest.
func (g *group) compare(survey *argocd.Survey, change *Change) (members []*argocd.Application, lacking []string) {
	expected := g.expected.ByName()
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		want, _ := g.set.Decode(expected[name])
		live := survey.App(g.set.Namespace + "/" + name)
		// An update that the set's policy rules out never comes.
		updated := g.set.Updates() && !g.set.IgnoresDifferences(name)
		switch {
		case want == nil || !change.owns(expected[name].Key):
		case live == nil || live.DeletionTimestamp != nil || updated && !live.RendersAs(want):
			lacking = append(lacking, name)
		default:
			members = append(members, live)
		}
	}
	for _, app := range survey.GeneratedBy(g.set.Key()) {
		if _, evaluated := expected[app.Name]; !evaluated && len(g.expected.Unknown) > 0 {
			members = append(members, app)
		}
	}
	return members, lacking
}

// owns reports whether the change answers for a key. An entry of a shared object answers only for its own.
func (c *Change) owns(key string) bool {
	return c == nil || c.Keys == nil || slices.Contains(c.Keys, key)
}

// lacksObject reports whether the set reads an object that does not exist, or holds nothing.
func (t tree) lacksObject(ctx context.Context, set *argocd.ApplicationSet) bool {
	return slices.ContainsFunc(t.survey.SetReferences(set), func(r argocd.Reference) bool {
		_, err := t.Get(ctx, r.ID)
		return errors.Is(err, kube.ErrNotFound)
	})
}

// hideSpec withholds a text that derives from a spec with a secret in it.
func (f Facts) hideSpec(text string) string {
	if f.SecretSpec {
		return kube.Summarize(text)
	}
	return text
}

// deliveryToSet decides until the server has had the set look up the commit of the change.
func (f Facts) deliveryToSet(set *argocd.ApplicationSet) (Verdict, bool) {
	if f.Change == nil {
		return Verdict{}, false
	}
	following := slices.DeleteFunc(slices.Clone(f.References), func(r argocd.Reference) bool { return !r.TakesChanges() })
	if len(following) == 0 {
		return Verdict{State: NotRead, Reason: "its generator names a commit, or spells the server's address otherwise than the server does"}, true
	}
	if v, silent := f.Answer.checkServerAck(f.Change); silent {
		return v, true
	}
	failure, waiting := f.Answer.Record.WaitingSets[set.Key()]
	v := awaited("its controller has not looked up the change yet", checkSetController)
	switch {
	// Without its object a set reports an error, and its Applications stay.
	case f.Change.Object == nil:
		return Verdict{State: Deployed}, true
	case !argocd.Grants(argocd.Projects(f.Change.Object), following[0].Project):
		return Verdict{State: Failed, Reason: "the object is not granted to the project " + following[0].Project, Fix: "Add it to argocd_projects."}, true
	case !slices.Contains(f.Answer.Record.Sets[protocol.RecordKey(f.Change.ID)], set.Key()):
		v = Verdict{State: Unconfirmed, Reason: "the server does not watch it", retryPolicy: gracePeriod}
		v.Fix = "Check that the server is as new as this provider, and may list and watch applicationsets in that namespace."
	case failure != "":
		v = Verdict{State: Failed, Reason: failure, Fix: "The server keeps trying.", retryPolicy: policyFor(argocd.IsOutage(failure))}
	case !waiting:
		return Verdict{}, false
	}
	v.undelivered = true
	return v, true
}
