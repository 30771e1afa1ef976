package history

import (
	"context"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// The limits beside the count. The sizes are of compressed content, and spare etcd, which holds 2 GiB by default.
const (
	maxObjectSize = 8 << 20
	maxTotalSize  = 256 << 20
	keptReplaced  = 365 * 24 * time.Hour
	keptDeleted   = 7 * 24 * time.Hour
)

func size(trail []Revision) (total int) {
	for _, r := range trail {
		total += r.Size
	}
	return total
}

// surplus is how many of an object's oldest revisions are past a limit. A kind that is no longer watched counts as deleted.
func (r *Recorder) surplus(id kube.ID, now time.Time) (n int) {
	trail := r.trails[id]
	if last := r.last(id); (last.Action == Deleted || !slices.Contains(r.Kinds, id.Kind)) && now.Sub(last.Time) > keptDeleted {
		return len(trail)
	}
	for n < len(trail)-1 && (len(trail)-n > r.Limit || size(trail[n:]) > maxObjectSize || now.Sub(trail[n+1].Time) > keptReplaced) {
		n++
	}
	return n
}

// largest is the object that gives up a revision while the whole history is too large.
func (r *Recorder) largest() (largest kube.ID, found bool) {
	var total, most int
	for id, trail := range r.trails {
		total += size(trail)
		if replaced := size(trail[:len(trail)-1]); replaced > most {
			most = replaced
			largest = id
		}
	}
	return largest, total > maxTotalSize && most > 0
}

func (r *Recorder) prune(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for id := range r.trails {
		if err == nil {
			err = r.trim(ctx, id, r.surplus(id, time.Now()))
		}
	}
	for id, found := r.largest(); found && err == nil; id, found = r.largest() {
		err = r.trim(ctx, id, 1)
	}
	if err != nil {
		r.Report(err)
	}
}

// trim deletes the n oldest revisions of an object.
func (r *Recorder) trim(ctx context.Context, id kube.ID, n int) error {
	for range n {
		if err := r.Cluster.Remove(ctx, r.trails[id][0].target(r.Namespace)); err != nil {
			return err
		}
		r.trails[id] = r.trails[id][1:]
	}
	if len(r.trails[id]) == 0 {
		delete(r.trails, id)
	}
	return nil
}
