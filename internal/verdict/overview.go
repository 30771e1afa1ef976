package verdict

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// Overview is what `status -o json` prints.
type Overview struct {
	Objects  []Object  `json:"objects"`
	Findings []Finding `json:"findings"`
}

// Object is a ConfigMap or Secret that is published, or that an Application names.
type Object struct {
	Kind      kube.Kind  `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Missing   bool       `json:"missing"`
	Projects  []string   `json:"projects"`
	Consumers []Consumer `json:"consumers"`
}

// routeChild is the route of an Application that a consumer deploys or generates.
const routeChild argocd.Route = "child"

// Consumer is an Application or an ApplicationSet that names an object, whether or not it may read it, or one of their descendants.
type Consumer struct {
	Application string       `json:"application"`
	Project     string       `json:"project"`
	Route       argocd.Route `json:"route"`
	State       State        `json:"state"`
}

// Finding is a state other than Deployed, with its reason and what to do about it.
type Finding struct {
	Cause State `json:"cause"`
	// Note is set for what may be meant, and so does not make the set-up wrong.
	Note        bool   `json:"note"`
	Object      string `json:"object,omitempty"`
	Application string `json:"application,omitempty"`
	Problem     string `json:"problem"`
	Fix         string `json:"fix"`
}

// Overview judges the present content of one object or, if only is nil, of all that are granted or that an Application names.
// With wait it goes on as an apply would that waits for health.
func (w *Watcher) Overview(ctx context.Context, only *kube.ID, wait bool) (*Overview, error) {
	survey := w.Survey(ctx, time.Now())
	if errors.Is(survey.AppsErr, kube.ErrNoResource) {
		return nil, errors.New("the cluster has no Argo CD. Check the kubeconfig's context")
	} else if survey.AppsErr != nil {
		return nil, survey.AppsErr
	}
	overview := &Overview{Objects: []Object{}, Findings: []Finding{}}
	changes, unread := w.presentContent(ctx, survey, only)
	// The checks of the grant and the AppProject are part of this verdict, so every Application that names an object has a case.
	j := w.newJudging(ctx, survey, NoStage, &liveObjects{})
	j.changes = changes
	for i, change := range changes {
		for _, reader := range survey.Readers()[change.ID] {
			reader.Admission = survey.Projects.Admit(reader.App)
			j.add(ctx, &changes[i], reader)
		}
	}
	j.addSets(ctx)
	j.explainMissingConsumers(ctx)
	// This leaves the server the time to answer a change that was made just now.
	j.general = slices.Concat(unread, w.checkServerRuns(ctx, survey), j.general, invalidLists(survey, only))
	j.setGoal(Healthy)
	if wait {
		j.wait(ctx, nil)
	}
	// Each level of a tree is found by the reading of the one above it.
	for unread := j.open(); !wait && len(unread) > 0 && ctx.Err() == nil; {
		j.read(ctx, unread)
		j.readWorkloads(ctx, unread)
		j.judge(unread)
		unread = slices.DeleteFunc(j.open(), func(c *consumerCase) bool { return !c.unread })
	}
	// The states are those of an apply. But no write follows here, and what is under way is not wrong.
	j.setGoal(NoStage)
	for _, change := range changes {
		overview.addObject(change, j.cases)
	}
	for _, o := range j.results().Outcomes {
		if wait && (o.State == Progressing || o.State == Unconfirmed) && o.App != "" {
			o.Level = Error
		}
		overview.addFinding(o)
	}
	return overview, ctx.Err()
}

func (j *judging) setGoal(goal Stage) {
	j.goal = goal
	for _, c := range j.cases {
		c.Goal = goal
	}
}

// presentContent takes all of each object's content for a change. Who may not list the objects still sees those that Applications name.
func (w *Watcher) presentContent(ctx context.Context, survey *argocd.Survey, only *kube.ID) (changes []Change, unread []Outcome) {
	objects := map[kube.ID]*kube.Object{}
	if only != nil {
		objects[*only] = nil
	} else {
		for id := range survey.Readers() {
			objects[id] = nil
		}
		for _, kind := range []kube.Kind{kube.ConfigMap, kube.Secret} {
			_, _ = kube.List(ctx, w.Client, kind.In(survey.ValuesNamespace), func(raw json.RawMessage) {
				if o, err := kind.ParseObject(raw); err == nil && len(argocd.Projects(o)) > 0 {
					objects[o.ID] = o
				}
			})
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(objects), func(a, b kube.ID) int { return cmp.Compare(a.String(), b.String()) }) {
		var err error
		if objects[id] == nil {
			objects[id], err = w.Client.Get(ctx, id)
		}
		if err == nil || errors.Is(err, kube.ErrNotFound) {
			change := NewChange(id, nil, objects[id])
			change.New = false
			changes = append(changes, change)
			continue
		}
		level := map[bool]Level{true: Warning, false: Error}[errors.Is(err, kube.ErrForbidden)]
		v := Verdict{State: Unconfirmed, Reason: err.Error(), Fix: "Run this with a login that can read it."}
		unread = append(unread, Outcome{ID: id, Level: level, Verdict: v})
	}
	return changes, unread
}

// checkServerRuns waits for a replica to renew the Lease, which it does each second. No clock of another machine comes into it.
func (w *Watcher) checkServerRuns(ctx context.Context, survey *argocd.Survey) []Outcome {
	for began := time.Now(); survey.Server != nil && sleep(ctx, minPause); {
		latest, err := protocol.ReadServer(ctx, w.Client, survey.ValuesNamespace)
		if err != nil || latest.LeaseVersion != survey.Server.LeaseVersion {
			break
		}
		if time.Since(began) > graceTime/2 {
			reason := fmt.Sprintf("%s does not answer", survey.Server)
			fix := `Look at its pods. If it was removed for good, follow "Uninstall" in the server's guide, which deletes that Lease and the history.`
			v := Verdict{State: Unconfirmed, Reason: reason, Fix: fix}
			return []Outcome{{Level: Error, Verdict: v}}
		}
	}
	return nil
}

// invalidLists finds the Applications of which it cannot be told what they name.
func invalidLists(survey *argocd.Survey, only *kube.ID) (outcomes []Outcome) {
	for _, app := range survey.Apps {
		for _, src := range app.Sources() {
			if !src.UsesPlugin() || only != nil {
				continue
			}
			if _, err := survey.ValuesSources(app, src); err != nil {
				v := Verdict{State: Failed, Reason: err.Error(), Fix: "Correct the list of sources in the Application."}
				outcomes = append(outcomes, Outcome{App: app.Key(), Level: Error, Verdict: v})
			}
		}
	}
	return outcomes
}

func (v *Overview) addObject(change Change, cases []*consumerCase) {
	id := change.ID
	object := Object{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Missing: change.Object == nil, Projects: []string{}, Consumers: []Consumer{}}
	object.Projects = append(object.Projects, change.granted()[id]...)
	for _, c := range cases {
		switch {
		case c.origin.change.ID != id:
		case !c.Child:
			object.Consumers = append(object.Consumers, Consumer{c.subject(), c.own()[0].Project, c.own()[0].Route, c.State})
		case c.App != nil:
			object.Consumers = append(object.Consumers, Consumer{c.subject(), c.App.Project(), routeChild, c.State})
		}
	}
	if object.Missing && len(object.Consumers) == 0 {
		reason := "it does not exist, and no Application names it"
		v.addFinding(Outcome{ID: id, Level: Error, Verdict: Verdict{State: NotRead, Reason: reason, Fix: "Check the name, the kind and --values-namespace."}})
	}
	v.Objects = append(v.Objects, object)
}

// addFinding takes an override for a note: here all values count as changed, also those that a later source is there to replace.
func (v *Overview) addFinding(o Outcome) {
	if o.State == Deployed && o.Level == Silent {
		return
	}
	finding := Finding{Cause: o.State, Note: o.Level < Error || o.State == Overridden, Application: o.App, Problem: o.Cause(), Fix: o.Fix}
	if o.ID.Name != "" {
		finding.Object = o.ID.String()
	}
	v.Findings = append(v.Findings, finding)
}
