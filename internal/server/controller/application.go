package controller

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// closeBehind is the time within which Argo CD can overlook a version of an Application that follows another.
const closeBehind = 2 * time.Second

// observed is one version of an Application.
type observed struct {
	*argocd.Application
	// references are those through which a change can arrive.
	references []argocd.Reference
	// historyReadsOthers is set at the start, if its history shows that the sidecar has read other objects for it.
	historyReadsOthers bool
	seenAt             time.Time
}

// application is an Application, and how far its delivery has come.
type application struct {
	observed
	delivery.State
	// gone is set from its deletion until its renders are deleted too.
	gone bool
	// touchAt is set if Argo CD may have overlooked this version. syncSeenAt is when a sync was last seen to run.
	touchAt, syncSeenAt time.Time
	// readOthers is set if the sidecar once read an object for it that it no longer reads, and hasStaleRenders until those renders are deleted.
	readOthers, hasStaleRenders bool
	// clearedKeys are the renders that were deleted since the change, and keptRevisions those that were left.
	clearedKeys   sets.Set[string]
	keptRevisions []string
	// restFingerprint is its fingerprint when nothing was last owed to it, or 0.
	restFingerprint uint64
	// failure is why the delivery fails. It goes into the record, so it quotes nothing of the status.
	failure string
}

// see takes the next version.
func (a *application) see(latest observed) {
	switch {
	case a.Application != nil && a.ResourceVersion == latest.ResourceVersion:
		return
	case a.Application == nil || latest.seenAt.Sub(a.seenAt) < closeBehind:
		a.touchAt = latest.seenAt.Add(delivery.TouchPause)
	default:
		a.touchAt = time.Time{}
	}
	if latest.Operation != nil || a.Application != nil && a.Operation != nil {
		a.syncSeenAt = latest.seenAt
	}
	a.State = a.Seeing(latest.Application)
	a.observed = latest
}

// forgetDelivery drops what only the delivery under way needs.
func (a *application) forgetDelivery() {
	a.clearedKeys = nil
	a.keptRevisions = nil
	a.failure = ""
}

func (a *application) usesSidecar() bool { return delivery.UsesSidecar(a.references) }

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
		return !c.Server.Watches(r.ID) || !r.TakesChanges() || app.Spec.SourceHydrator != nil
	})
}

func (c *controller) summarizeApplication(raw json.RawMessage, _ bool) observed {
	// A field of the wrong type is left empty, and Argo CD refuses such an Application itself.
	app := &argocd.Application{}
	_ = json.Unmarshal(raw, app)
	summary := observed{Application: app, references: c.references(app), seenAt: time.Now()}
	if !c.started.Load() {
		summary.historyReadsOthers = slices.ContainsFunc(app.Status.History, func(past argocd.PastSync) bool {
			earlier := *app
			earlier.Spec.Source = past.Source
			earlier.Spec.Sources = past.Sources.Sources
			return readsLess(c.references(&earlier), summary.references)
		})
	}
	dropUnread(app)
	return summary
}

// dropUnread frees what the controller does not read, which is most of an Application.
func dropUnread(app *argocd.Application) {
	app.ManagedFields = nil
	if history := app.Status.History; len(history) > 0 {
		app.Status.History = []argocd.PastSync{{ID: history[len(history)-1].ID}}
	}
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
	case !latest.Consumes():
		c.removeApplication(latest)
		return
	case app == nil:
		app = &application{}
		c.apps[name] = app
	// The answer to a patch of ours can overtake the watch.
	case kube.Newer(app.ResourceVersion, latest.ResourceVersion):
		return
	// A render that cleared an error while our refresh still waited may have begun before the change.
	case app.Phase == delivery.Refreshing && app.Before.RenderError() != nil && !latest.Idle() && latest.RenderError() == nil:
		app.clearedKeys = nil
	}
	previous := app.references
	c.index(app, latest.references)
	app.see(latest)
	app.gone = false
	for _, r := range app.references {
		// The two watches run apart, so the Application may have begun to read an object before a change that came here first.
		o := c.objects[r.ID]
		missed := app.hasStaleRenders || o.version != "" && kube.Newer(o.changedAt, latest.ResourceVersion)
		if missed && !includes(previous, r) && c.started.Load() {
			c.deliverSoon(app, delivery.NeedFor(app.Application, r), delivery.Change)
		}
	}
	if c.Redis != nil && (latest.historyReadsOthers || readsLess(previous, app.references)) {
		app.readOthers = true
		app.hasStaleRenders = true
	}
	c.active.Insert(app)
}

// index lists the Application under the objects that it now reads.
func (c *controller) index(app *application, references []argocd.Reference) {
	// The record says in which namespaces an object is read.
	if len(c.Scope.ApplicationNamespaces) > 0 && !reflect.DeepEqual(app.references, references) {
		c.saved = nil
	}
	for _, r := range app.references {
		if c.readers[r.ID].Delete(app).Len() == 0 {
			delete(c.readers, r.ID)
		}
	}
	app.references = references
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
		if app.Phase != delivery.AtRest {
			app.State = app.Want(delivery.NewCommit, delivery.Retry)
		}
		c.active.Insert(app)
	}
	c.sweepAt = time.Now()
}
