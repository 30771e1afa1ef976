package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/protocol"
)

// retryPause is the time until what could not be recorded is tried again.
const retryPause = 5 * time.Second

// EventFunc puts a Kubernetes Event on an object, without waiting.
type EventFunc func(id kube.ID, uid, eventType, reason, message string)

// Recorder writes the history of one namespace. It has watches of its own, so that nothing else waits for it.
type Recorder struct {
	Cluster   *kube.Client
	Namespace string
	Kinds     []kube.Kind
	// Limit is the number of revisions that an object keeps.
	Limit int
	// Report gets the outcome of each attempt to read or write the history.
	Report func(error)
	Event  EventFunc

	mu sync.Mutex
	// trails holds each object's revisions without their Data, the oldest first.
	trails    map[kube.ID][]Revision
	sightings map[kube.ID]*sighting
	// behind are the objects whose present version may not be recorded.
	behind sets.Set[kube.ID]
}

// Run records until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	r.trails = map[kube.ID][]Revision{}
	r.sightings = map[kube.ID]*sighting{}
	r.behind = sets.New[kube.ID]()
	_ = wait.PollUntilContextCancel(ctx, retryPause, true, func(ctx context.Context) (done bool, err error) {
		err = r.load(ctx, objectLabel)
		r.Report(err)
		return err == nil, nil
	})
	for _, kind := range r.Kinds {
		// The work is done as each version is read, so the watch is the queue and no content waits in memory.
		kube.Informer[kube.ID]{
			Target:    kind.In(r.Namespace),
			Summarize: func(raw json.RawMessage, _ bool) kube.ID { return r.observe(ctx, kind, raw) },
			Put:       func(kube.ID) {},
			Remove:    func(id kube.ID) { r.attempt(id, func() error { return r.catchUp(ctx, id) }) },
			Report:    r.Report,
		}.Start(ctx, r.Cluster)
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, id := range r.unrecorded() {
			r.attempt(id, func() error { return r.catchUp(ctx, id) })
		}
		r.prune(ctx)
	}, retryPause)
}

// load replaces the trails of the objects that have revisions with these labels.
func (r *Recorder) load(ctx context.Context, selector string) error {
	t := revisionsIn(r.Namespace)
	t.Labels = selector
	t.MetadataOnly = true
	found := map[kube.ID][]Revision{}
	_, err := kube.List(ctx, r.Cluster, t, func(stored appsv1.ControllerRevision) {
		if revision := facts(stored); revision.Format > 0 {
			id := kube.ID{Kind: revision.Kind, Namespace: r.Namespace, Name: revision.Name}
			found[id] = append(found[id], revision.forIndex())
		}
	})
	if err != nil {
		return err
	}
	for id, trail := range found {
		r.trails[id] = slices.SortedFunc(slices.Values(trail), func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
	}
	return nil
}

// forIndex drops what the recorder does not read again.
func (r Revision) forIndex() Revision {
	r.Data = nil
	r.Changed = nil
	r.Cause = ""
	return r
}

// last is the zero value for an object without a history.
func (r *Recorder) last(id kube.ID) Revision {
	if trail := r.trails[id]; len(trail) > 0 {
		return trail[len(trail)-1]
	}
	return Revision{}
}

// unrecorded lists the objects that are behind, and those that have a history and were deleted while no server ran.
func (r *Recorder) unrecorded() []kube.ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.trails {
		if r.sightings[id] == nil && r.last(id).Action != Deleted && slices.Contains(r.Kinds, id.Kind) {
			r.behind.Insert(id)
		}
	}
	return r.behind.UnsortedList()
}

func (r *Recorder) attempt(id kube.ID, work func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.behind.Delete(id)
	err := work()
	if err != nil {
		r.behind.Insert(id)
		r.Report(fmt.Errorf("%s: %w", id, err))
	}
}

func (r *Recorder) observe(ctx context.Context, kind kube.Kind, raw json.RawMessage) kube.ID {
	o, err := kind.ParseObject(raw)
	if err != nil {
		return kube.ID{}
	}
	r.attempt(o.ID, func() error { return r.record(ctx, o) })
	return o.ID
}

// catchUp records an object as it is now. It reads the trail again, since a write that failed may have got through.
func (r *Recorder) catchUp(ctx context.Context, id kube.ID) error {
	if err := r.load(ctx, selectorOf(id)); err != nil {
		return err
	}
	o, err := r.Cluster.Get(ctx, id)
	if err == nil {
		return r.record(ctx, o)
	} else if !errors.Is(err, kube.ErrNotFound) {
		return err
	}
	delete(r.sightings, id)
	if last := r.last(id); last.Number > 0 && last.Action != Deleted {
		return r.append(ctx, id, Revision{Format: format, Kind: id.Kind, Name: id.Name, UID: last.UID, Action: Deleted, Time: time.Now().UTC().Truncate(time.Second)})
	}
	return nil
}

// record adds a revision if o is published, and its content or its grant is new.
func (r *Recorder) record(ctx context.Context, o *kube.Object) error {
	last := r.last(o.ID)
	earlier := r.sightings[o.ID]
	published := last.Number > 0 || len(argocd.Projects(o)) > 0 || len(o.Appliers()) > 0
	stale := earlier != nil && !kube.Newer(o.ResourceVersion, earlier.version) || last.Action == Deleted && last.UID == o.UID
	if !published || stale || o.ID == protocol.RecordID(r.Namespace) {
		return nil
	}
	now := sight(o)
	if next := describe(o); differs(last, next, earlier, now) {
		if err := r.compare(ctx, &next, o, last, earlier, now); err != nil {
			return err
		}
		if err := r.append(ctx, o.ID, next); err != nil {
			return err
		}
	}
	r.sightings[o.ID] = now
	return nil
}

// compare fills in what next has changed since last, and by whom.
func (r *Recorder) compare(ctx context.Context, next *Revision, o *kube.Object, last Revision, earlier, now *sighting) error {
	var before appsv1.ControllerRevision
	if last.UID != next.UID {
		next.Action = Created
		last = Revision{}
		earlier = nil
	} else if err := r.Cluster.Read(ctx, last.target(r.Namespace), &before); err != nil && !errors.Is(err, kube.ErrNotFound) {
		return err
	}
	// Somebody may have deleted that revision, to be rid of its content. All keys then count as new.
	previous, _ := unpack(before)
	keys := ChangedKeys(previous.Data, next.Data)
	written := last.Time
	if earlier != nil {
		keys = differingKeys(earlier.digests, now.digests, func(a, b [32]byte) bool { return a == b })
		written = earlier.written
	}
	next.Changed = changedPaths(keys, previous.Data, next.Data)
	next.credit(o, keys, written, earlier)
	return nil
}

func (r *Recorder) append(ctx context.Context, id kube.ID, next Revision) error {
	next.Number = r.last(id).Number + 1
	if err := next.write(ctx, r.Cluster, r.Namespace); err != nil {
		return err
	}
	r.Report(nil)
	r.trails[id] = append(r.trails[id], next.forIndex())
	message := fmt.Sprintf("revision %d: %s by %s", next.Number, next.Action, next.Author())
	for _, more := range []string{argocd.Abridge(next.Changed), next.Cause} {
		if more != "" {
			message += "; " + more
		}
	}
	r.Event(id, next.UID, corev1.EventTypeNormal, "Changed", message)
	// The next pruning tries again, and reports a failure.
	_ = r.trim(ctx, id, r.surplus(id, time.Now()))
	return nil
}
