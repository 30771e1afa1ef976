package controller

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// need is what an Application lacks. Each includes those before it.
type need int

const (
	nothing need = iota
	// newCommit is a normal refresh, which looks up the commits on the Git route.
	newCommit
	// newRender is a render that does not come from Argo CD's cache.
	newRender
	// newSync also marks the last sync as outdated.
	newSync
)

// observed is one version of an Application.
type observed struct {
	*argocd.Application
	// references are those that a change can reach.
	references []argocd.Reference
	// readOthers is set at the start, if its history shows that the sidecar has read other objects for it.
	readOthers bool
	// seenAt is when it came. touchAt is set if it is a patch of ours that Argo CD may have overlooked.
	seenAt, touchAt time.Time
}

// application is an Application, and how far its delivery has got. None of that is stored but awaited and failure.
type application struct {
	observed
	// gone is set from its deletion until its renders are deleted too.
	gone bool
	// former is set while Argo CD may hold a render from an object that it no longer reads.
	former bool

	need need
	// awaited is set if the need comes from a change, and not from an error that it shows.
	awaited  bool
	settling bool
	// requested is the version from which the refresh under way was asked for, or nil.
	requested *argocd.Application
	// cleared holds the keys of the renders that were deleted since the change, and spared the revisions that were left.
	cleared sets.Set[string]
	spared  []string
	// answered is set once Argo CD has answered a refresh since the change. No render from before it is under way then.
	answered bool

	// failure is why the delivery fails. It goes into the record, so it quotes nothing of the status.
	failure   string
	attempts  int
	notBefore time.Time
}

// want starts the delivery afresh, for what the Application needs so far and for n.
func (a *application) want(n need) {
	*a = application{observed: a.observed, gone: a.gone, former: a.former, need: max(a.need, n, newCommit), awaited: true}
}

func (a *application) needFor(r argocd.Reference) need {
	if r.Route == argocd.RouteSidecar || a.ReusesRenders() || a.FoundInPlace() {
		return newSync
	}
	return newCommit
}

func (a *application) usesSidecar() bool {
	return slices.ContainsFunc(a.references, func(r argocd.Reference) bool { return r.Route == argocd.RouteSidecar })
}

// pause doubles with each attempt.
func (a *application) pause(first, limit time.Duration) {
	a.notBefore = time.Now().Add(min(first<<min(a.attempts, 16), limit))
	a.attempts++
}

// readsLess reports whether the sidecar has read an object, or read it under a project, that is not among references.
func readsLess(earlier, references []argocd.Reference) bool {
	return slices.ContainsFunc(earlier, func(r argocd.Reference) bool { return r.Route == argocd.RouteSidecar && !includes(references, r) })
}

func includes(references []argocd.Reference, r argocd.Reference) bool {
	return slices.ContainsFunc(references, func(other argocd.Reference) bool {
		return other.ID == r.ID && other.Route == r.Route && other.Project == r.Project
	})
}

func (c *controller) references(app *argocd.Application) []argocd.Reference {
	return slices.DeleteFunc(c.Scope.References(app), func(r argocd.Reference) bool {
		return !c.Server.Watches(r.ID) || r.Pinned || r.Misspelt || app.Spec.SourceHydrator != nil
	})
}

func (c *controller) summarizeApplication(raw json.RawMessage, _ bool) observed {
	// A field of the wrong type is left empty, and Argo CD refuses such an Application itself.
	app := &argocd.Application{}
	_ = json.Unmarshal(raw, app)
	summary := observed{Application: app, references: c.references(app), seenAt: time.Now()}
	if !c.started.Load() {
		var past struct {
			Status struct{ History []argocd.Sources }
		}
		_ = json.Unmarshal(raw, &past)
		summary.readOthers = slices.ContainsFunc(past.Status.History, func(sources argocd.Sources) bool {
			earlier := *app
			earlier.Spec.Source = sources.Source
			earlier.Spec.Sources = sources.Sources
			return readsLess(c.references(&earlier), summary.references)
		})
	}
	dropUnread(app)
	return summary
}

// dropUnread frees what the controller does not read, which is most of an Application.
func dropUnread(app *argocd.Application) {
	app.ManagedFields = nil
	app.Status.History = nil
	if app.Annotations[corev1.LastAppliedConfigAnnotation] != "" {
		app.Annotations[corev1.LastAppliedConfigAnnotation] = ""
	}
	if hooks := app.HasHooks(); hooks || len(app.Status.Resources) > 0 {
		app.Status.Resources = []argocd.Resource{{Hook: hooks}}
	}
	current := argocd.Sources{Source: app.Spec.Source, Sources: app.Spec.Sources}
	if app.ComparedToSpec() {
		app.Status.Sync.ComparedTo.Sources = current
	}
	if last := app.Status.OperationState; last != nil && last.SyncResult != nil {
		last.SyncResult.Resources = nil
	}
	if app.LastSyncedSpec() {
		app.Status.OperationState.SyncResult.Sources = current
	}
}

func (c *controller) putApplication(latest observed) {
	if !c.Scope.Covers(latest.Namespace) {
		return
	}
	name := latest.InstanceName(c.Scope.Namespace)
	app := c.apps[name]
	switch {
	case latest.DeletionTimestamp != nil:
		c.removeApplication(latest)
		return
	case app == nil:
		app = &application{former: latest.readOthers}
		c.apps[name] = app
	// The answer to a patch of ours can overtake the watch.
	case kube.Newer(app.ResourceVersion, latest.ResourceVersion):
		return
	// A render that mended an error while our refresh still waited may have begun before the change.
	case app.requested != nil && app.requested.RenderError() != nil && !latest.Idle() && latest.RenderError() == nil:
		app.cleared = nil
	}
	if app.Application != nil && app.ResourceVersion == latest.ResourceVersion {
		latest.touchAt = app.touchAt
	}
	previous := app.references
	c.index(app, latest)
	app.gone = false
	for _, r := range app.references {
		// The two watches run apart, so the Application may have begun to read an object before a change that came here first.
		o := c.objects[r.ID]
		missed := app.former || o.version != "" && kube.Newer(o.changedAt, latest.ResourceVersion)
		if missed && !includes(previous, r) && c.started.Load() {
			c.deliverSoon(app, app.needFor(r))
		}
	}
	app.former = c.Redis != nil && (app.former || readsLess(previous, app.references))
	c.active.Insert(app)
}

// index replaces the Application's version, and lists it under the objects that it now reads.
func (c *controller) index(app *application, latest observed) {
	// The record says in which namespaces an object is read.
	if len(c.Scope.ApplicationNamespaces) > 0 && !reflect.DeepEqual(app.references, latest.references) {
		c.saved = nil
	}
	for _, r := range app.references {
		if c.readers[r.ID].Delete(app).Len() == 0 {
			delete(c.readers, r.ID)
		}
	}
	app.observed = latest
	for _, r := range app.references {
		if c.readers[r.ID] == nil {
			c.readers[r.ID] = sets.New[*application]()
		}
		c.readers[r.ID].Insert(app)
	}
}

// removeApplication keeps it among the readers until the sweep, since one of the same name would find its renders.
func (c *controller) removeApplication(last observed) {
	if app := c.apps[last.InstanceName(c.Scope.Namespace)]; app != nil {
		app.gone = true
		app.requested = nil
		c.active.Insert(app)
	}
	c.sweepAt = time.Now()
}
