package controller

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/delivery"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// fingerprintPause, for each Application, is how long a new fingerprint may wait for a write of the record. Each sync makes one, and
// to lose it costs a sync at most.
const fingerprintPause = 20 * time.Millisecond

// start makes up for each object that is not at its recorded version. Its readers render again even if the content is the
// same, since Argo CD may have rendered between a change and its revert. They sync unless they have a recorded fingerprint.
func (c *controller) start(record *protocol.Record) {
	missed := func(id kube.ID) bool {
		return record.Objects[protocol.RecordKey(id)] != c.objects[id].version || record.Held[protocol.RecordKey(id)]
	}
	for id, o := range c.objects {
		o.held = protocol.ParseRequest(o.request) == protocol.Hold && missed(id)
		c.objects[id] = o
	}
	c.inheritFingerprints(record)
	for _, app := range c.apps {
		_, waiting := record.Waiting[app.Key()]
		unfinished := waiting && !record.Unchanged[app.Key()]
		for _, r := range app.references {
			o := c.objects[r.ID]
			released := !o.held || r.Route == argocd.RouteGit
			written := missed(r.ID) && released
			owed := app.restFingerprint == 0 || protocol.ParseRequest(o.request) == protocol.Repeat
			// An object that does not exist may have come and gone.
			unknown := o.version == "" && r.Route == argocd.RouteSidecar && c.Redis != nil
			changed := unfinished || written && owed
			switch need := delivery.NeedFor(app.Application, r); {
			// The change may have come between the lookups of that sync, with no leader there to mark it.
			case changed && record.Covers(app.Namespace) && app.SyncFoundCommits([]argocd.Reference{r}):
				app.State = app.Want(delivery.NewSync, delivery.Change)
			case changed || !record.Covers(app.Namespace):
				app.State = app.Want(need, delivery.Change)
			case waiting || unknown || written:
				app.State = app.Want(min(need, delivery.NewRender), delivery.Recheck).Seeing(app.Application)
			}
		}
	}
	for key, set := range c.sets {
		_, waiting := record.WaitingSets[key]
		if waiting || slices.ContainsFunc(set.references, func(r argocd.Reference) bool { return missed(r.ID) }) {
			set.Phase = delivery.Due
		}
	}
	c.sweepAt = time.Now()
	c.started.Store(true)
	c.Log.Info("watching Applications")
}

// saveRecord writes the record if it has changed. If the server dies before that, the next one delivers once more.
func (c *controller) saveRecord(ctx context.Context) {
	// No delivery counts as done before a Redis that goes back behind its deletions would be noticed. After a failure, watchEpoch tries again.
	if c.cache.deleted.Load() && time.Since(*c.cacheSoundAt.Load()) < time.Second {
		_ = c.cache.checkEpoch(ctx)
	}
	record := &protocol.Record{Waiting: map[string]string{}, Unchanged: map[string]bool{}, WaitingSets: map[string]string{}, RedisEpoch: c.cache.epoch.Load()}
	for app := range c.active {
		if app.Awaited() || app.failure != "" {
			record.Waiting[app.Key()] = app.failure
			record.Unchanged[app.Key()] = app.Cause != delivery.Change
		}
	}
	maps.DeleteFunc(record.Unchanged, func(_ string, unchanged bool) bool { return !unchanged })
	for key, set := range c.sets {
		if set.Awaited() {
			record.WaitingSets[key] = set.failure
		}
	}
	fingerprintsDue := c.unsavedFingerprints && time.Since(c.savedAt) > time.Duration(len(c.apps))*fingerprintPause
	if reflect.DeepEqual(record, c.saved) && !fingerprintsDue {
		return
	}
	whole := *record
	c.describeObjects(&whole)
	written, err := whole.Write(ctx, c.Cluster, c.Scope.ValuesNamespace)
	if ctx.Err() == nil {
		c.Monitor.Recording(len(record.Waiting), err)
	}
	if err == nil {
		c.saved = record
		c.savedVersion = protocol.RecordVersion(written)
		c.savedAt = time.Now()
		c.unsavedFingerprints = false
	}
}

// describeObjects fills in the large part of the record, which changes only with an object, with who reads it, or with a sync.
func (c *controller) describeObjects(record *protocol.Record) {
	record.Namespaces = c.Server.ApplicationNamespaces
	record.Objects = map[string]string{}
	record.Held = map[string]bool{}
	record.Elsewhere = map[string][]string{}
	record.Sets = map[string][]string{}
	for key, set := range c.sets {
		for _, r := range set.references {
			record.Sets[protocol.RecordKey(r.ID)] = append(record.Sets[protocol.RecordKey(r.ID)], key)
		}
	}
	for _, app := range c.apps {
		if app.restFingerprint != 0 {
			record.Fingerprints = append(record.Fingerprints, app.restFingerprint)
		}
	}
	slices.Sort(record.Fingerprints)
	for id, o := range c.objects {
		key := protocol.RecordKey(id)
		record.Objects[key] = o.version
		if namespaces := c.consumersElsewhere(o); len(namespaces) > 0 {
			record.Elsewhere[key] = namespaces
		}
		if o.held {
			record.Held[key] = true
		}
	}
}

// consumersElsewhere lists the namespaces beside Argo CD's own in which an Application consumes the object.
func (c *controller) consumersElsewhere(o object) []string {
	namespaces := sets.New[string]()
	for app := range c.readers[o.id] {
		elsewhere := app.Namespace != c.Scope.Namespace && !app.gone && !app.Rejected()
		if elsewhere && len(argocd.Granted{o.id: o.projects}.Consumed(app.Application, app.references)) > 0 {
			namespaces.Insert(app.Namespace)
		}
	}
	return sets.List(namespaces)
}
