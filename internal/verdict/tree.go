package verdict

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// These stand among the remembered children.
const (
	// allChildren is for those of a parent whose sync a wait did not see.
	allChildren = "*"
	// noChild tells a wait that has counted none from one that has not looked.
	noChild = "-"
)

// Baseline is the tree as it was before a write: a fingerprint of each child and of each ApplicationSet that is one.
// A descendant that is still the same afterwards is no part of that change. It is never stored, since a spec can hold a secret.
type Baseline map[string]string

// Baseline takes the run's latest look at the cluster.
func (w *Watcher) Baseline(ctx context.Context) Baseline {
	survey := w.Survey(ctx, time.Time{})
	b := Baseline{}
	for _, app := range survey.Apps {
		if app.SetKey() != "" {
			b[app.Key()] = fingerprint(app)
		}
		children := survey.Children(app)
		for _, child := range children.Apps {
			b[child.Key()] = fingerprint(child)
		}
		for _, key := range children.Sets {
			if set, _ := survey.Set(ctx, key); set != nil {
				b[set.String()] = setFingerprint(set)
			}
		}
	}
	return b
}

// keepBaseline is for the moment before a write. The entries of a shared object have one Baseline, and an earlier entry may not have
// begun its wait yet. So what has changed since the run's first write of the object is left out, and counts.
func (w *Watcher) keepBaseline(ctx context.Context, id kube.ID) {
	b := w.Baseline(ctx)
	stored, _ := w.baselines.Load(id)
	if earlier, found := stored.(Baseline); found {
		maps.DeleteFunc(b, func(key, fingerprint string) bool { return earlier[key] != fingerprint })
	}
	w.baselines.Store(id, b)
}

// fingerprint cannot use an Application's generation, which also grows with its status.
func fingerprint(app *argocd.Application) string {
	spec, _ := json.Marshal(app.Spec)
	return fmt.Sprintf("%s/%x", app.UID, sha256.Sum256(spec))
}

func setFingerprint(set *argocd.ApplicationSet) string {
	return fmt.Sprint(set.UID, "/", set.Generation)
}

// origin is what all the cases below one change, or one write, have in common.
type origin struct {
	// change is nil for the write of an Application, and for a wait that follows no write.
	change *Change
	// baseline is nil if there is no "before", and then all descendants count.
	baseline Baseline
	// children are the descendants that this wait or an earlier one has counted.
	children map[string]bool
	// countsAll is set if an earlier wait could not tell which those are.
	countsAll bool
}

func newOrigin(change *Change, baseline Baseline, children map[string]bool) *origin {
	if children == nil {
		children = map[string]bool{}
	}
	// A wait that follows no write of its own has only the earlier one's word.
	unknown := baseline == nil && len(children) == 0
	o := &origin{change: change, baseline: baseline, children: children, countsAll: unknown || children[allChildren]}
	delete(children, allChildren)
	return o
}

// originOf returns the one origin of a change. Without a goal nothing is remembered, and several waits may share the change.
func (j *judging) originOf(change *Change) *origin {
	if j.origins[change] == nil {
		children := change.Children
		if j.goal == NoStage {
			children = maps.Clone(children)
		}
		stored, _ := j.baselines.Load(change.ID)
		baseline, _ := stored.(Baseline)
		j.origins[change] = newOrigin(change, baseline, children)
	}
	return j.origins[change]
}

func (o *origin) counts(key, fingerprint string) bool {
	counts := o.countsAll || o.children[key] || o.baseline != nil && o.baseline[key] != fingerprint
	if counts {
		o.children[key] = true
	}
	return counts
}

func (o *origin) countsApp(app *argocd.Application) bool {
	return app.DeletionTimestamp == nil && o.counts(app.Key(), fingerprint(app))
}

func (o *origin) countsSet(set *argocd.ApplicationSet) bool {
	return set.DeletionTimestamp == nil && o.counts(set.String(), setFingerprint(set))
}

// Key tells apart the cases of one origin, in which a pattern can be spelt like an Application's key.
func (c *consumerCase) Key() string {
	if c.group != nil && c.group.set == nil {
		return "pattern " + c.group.pattern
	}
	return c.subject()
}

// subject names what the case is about, or is empty for the server's answer alone.
func (c *consumerCase) subject() string {
	switch {
	case c.App != nil:
		return c.App.Key()
	case c.group == nil:
		return ""
	case c.group.set != nil:
		return c.group.set.String()
	default:
		return c.group.pattern
	}
}

// growTree adds a case for each descendant that counts. listed is the survey from which the open cases were just read, or nil.
func (j *judging) growTree(ctx context.Context, open []*consumerCase, listed *argocd.Survey) {
	roots := map[*origin][]*consumerCase{}
	for _, c := range open {
		if c.group != nil || c.App != nil && c.App.DeploysApplications() && c.readErr == nil {
			roots[c.origin] = append(roots[c.origin], c)
		}
	}
	if len(roots) == 0 {
		return
	}
	// The children must be read no earlier than their parents.
	survey := listed
	if survey == nil {
		survey = j.Survey(ctx, time.Now())
	}
	if ctx.Err() != nil {
		return
	}
	for o, parents := range roots {
		t := tree{judging: j, survey: survey, origin: o, known: map[string]*consumerCase{}}
		for _, c := range j.cases {
			if c.origin == o {
				t.known[c.Key()] = c
			}
		}
		argocd.Walk(parents, 1, func(n *argocd.Node[*consumerCase]) []*consumerCase { return t.children(ctx, n.App) })
	}
}

// tree is the cases of one origin, at one reading.
type tree struct {
	*judging
	survey *argocd.Survey
	origin *origin
	known  map[string]*consumerCase
}

// children returns the cases that begin, or begin again, below a parent.
func (t tree) children(ctx context.Context, parent *consumerCase) (cases []*consumerCase) {
	var apps []*argocd.Application
	if parent.group != nil {
		apps = parent.group.read(ctx, t, parent)
	} else {
		apps, cases = t.deployedBy(ctx, parent)
	}
	for _, app := range apps {
		known := t.known[app.Key()]
		switch {
		case known == nil && t.origin.countsApp(app):
			c := t.addChild(parent, &consumerCase{Facts: Facts{App: app, SecretSpec: t.survey.HasSecretSpec(app)}})
			t.readRollout(ctx, c)
			cases = append(cases, c)
		// It reads the object itself, or has been altered again, and was judged by its earlier spec.
		case known != nil && known.closed && !reflect.DeepEqual(known.App.Spec, app.Spec):
			known.closed = false
			t.update(known, app)
			cases = append(cases, known)
		}
	}
	return cases
}

func (t tree) addChild(parent, c *consumerCase) *consumerCase {
	c.origin = t.origin
	c.Child = true
	c.Goal = parent.Goal
	// This stands if the wait ends before the next reading.
	c.Verdict = awaited("it has not been looked at yet", "")
	c.unread = true
	c.Origin = t.origin.change
	c.AwaitsManualSync = parent.AwaitsManualSync
	c.Projects = t.survey.Projects
	t.known[c.Key()] = c
	t.cases = append(t.cases, c)
	if parent.group != nil {
		parent.group.grewAt = time.Now()
	}
	return c
}

// deployedBy returns the Applications that have the spec which the parent now renders, and a new case for each such ApplicationSet.
func (t tree) deployedBy(ctx context.Context, parent *consumerCase) (apps []*argocd.Application, sets []*consumerCase) {
	parent.Now = time.Now()
	parent.UnseenChildren = nil
	reached := Judge(parent.Facts).Reached
	if reached < Rendered || parent.Goal == Rendered || parent.readsOtherKeys() {
		return nil, nil
	}
	// A sync in waves waits for its children, so each counts from the moment that it has been written.
	written := *parent.App
	written.Status.Resources = slices.DeleteFunc(slices.Clone(written.Status.Resources), func(r argocd.Resource) bool {
		return reached < Synced && r.Status != argocd.StatusSynced
	})
	children := t.survey.Children(&written)
	parent.UnseenChildren = children.Missing
	for _, key := range children.Sets {
		set, err := t.survey.Set(ctx, key)
		switch {
		case err != nil || set == nil:
			parent.UnseenChildren = append(parent.UnseenChildren, "ApplicationSet "+key)
		case t.known[set.String()] == nil && t.origin.countsSet(set):
			secret := parent.mayQuoteSecrets()
			sets = append(sets, t.addChild(parent, &consumerCase{Facts: Facts{SecretSpec: secret}, group: &group{set: set, grewAt: time.Now()}}))
		}
	}
	return slices.DeleteFunc(children.Apps, func(app *argocd.Application) bool { return slices.Contains(children.Sets, app.SetKey()) }), sets
}

// rememberChildren is for the end of a wait. A parent that syncs later may alter any of its children.
func (j *judging) rememberChildren() {
	for _, c := range j.cases {
		unsynced := c.App != nil && c.App.DeploysApplications() && c.Reached < Synced && c.App.RenderError() == nil
		if unsynced || c.group != nil && c.State == Unconfirmed {
			c.origin.children[allChildren] = true
		}
		if c.origin != nil {
			c.origin.children[noChild] = true
		}
	}
}

// withUnseenChildren keeps a parent from passing for deployed while some of its children cannot be read.
func (f Facts) withUnseenChildren(v Verdict) Verdict {
	if len(f.UnseenChildren) == 0 || v.State != Deployed {
		return v
	}
	reason := "it deploys " + argocd.Abridge(f.UnseenChildren) + ", which cannot be read"
	return Verdict{State: Unconfirmed, Reason: reason, Fix: scopeFix, Reached: Rendered, retryPolicy: gracePeriod}
}
