package history

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/gitcommit"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// These limits keep a Revision within what an annotation holds.
const (
	maxChanged = 100
	maxText    = 500
)

// sighting is the last version of an object that this process has dealt with.
type sighting struct {
	version, cause string
	written        time.Time
	// digests tell which keys a write has changed. They never leave this process.
	digests map[string][sha256.Size]byte
}

func sight(o *kube.Object) *sighting {
	s := &sighting{version: o.ResourceVersion, cause: o.Annotations[kube.CauseAnnotation], digests: map[string][sha256.Size]byte{}}
	s.written = o.LastWrite().Time
	for key, content := range o.Data {
		s.digests[key] = sha256.Sum256(content)
	}
	return s
}

// describe returns what a revision says of o itself.
func describe(o *kube.Object) Revision {
	r := Revision{Format: format, Kind: o.Kind, Name: o.Name, UID: o.UID, Version: o.ResourceVersion, Action: Changed, Keys: len(o.Data)}
	r.Projects = slices.Sorted(slices.Values(argocd.Projects(o)))
	if o.Kind == kube.ConfigMap {
		r.Data = o.Data
		r.Commit = gitcommit.New(o.Data).ID
		return r
	}
	r.Data = map[string][]byte{}
	for key := range o.Data {
		r.Data[key] = nil
	}
	return r
}

// differs reports whether next, which describes the version now, is news. Without an
// earlier sighting nothing tells a Secret's content, so any write by a manager of its keys counts.
func differs(last, next Revision, earlier, now *sighting) bool {
	switch {
	case last.UID == next.UID && last.Version == next.Version:
		return false
	case last.UID != next.UID || last.Commit != next.Commit || last.Keys != next.Keys || !slices.Equal(last.Projects, next.Projects):
		return true
	case earlier != nil:
		return !maps.Equal(earlier.digests, now.digests)
	default:
		return next.Kind == kube.Secret && now.written.After(last.Time)
	}
}

// differingKeys are those that only one side has, or whose values differ.
func differingKeys[V any](before, after map[string]V, equal func(a, b V) bool) []string {
	return slices.DeleteFunc(sets.List(sets.KeySet(before).Union(sets.KeySet(after))), func(key string) bool {
		a, had := before[key]
		b, has := after[key]
		return had && has && equal(a, b)
	})
}

// ChangedKeys compares the content of two revisions.
func ChangedKeys(before, after map[string][]byte) []string {
	return differingKeys(before, after, slices.Equal)
}

// changedPaths names the values that differ in these keys, and a key itself where that says more.
func changedPaths(keys []string, before, after map[string][]byte) (changed []string) {
	for _, key := range keys {
		old, _ := values.Parse(before[key])
		tree, _ := values.Parse(after[key])
		paths := sets.New[string]()
		for _, path := range slices.Concat(values.NewPaths(old, tree), values.NewPaths(tree, old)) {
			paths.Insert(fmt.Sprintf("%s: %.*s", key, maxText, path))
		}
		if paths.Len() == 0 {
			paths.Insert(key)
		}
		changed = append(changed, sets.List(paths)...)
	}
	if len(changed) > maxChanged {
		return append(changed[:maxChanged], fmt.Sprintf("and %d more", len(changed)-maxChanged))
	}
	return changed
}

// credit fills in who changed these keys or else the grant, when and why. previous is the time of the content before.
func (r *Revision) credit(o *kube.Object, keys []string, previous time.Time, earlier *sighting) {
	write := o.LastWriteOf(kube.Fields{Keys: keys})
	if len(keys) == 0 {
		write = o.LastWriteOf(kube.Fields{Annotations: []string{argocd.ProjectsAnnotation}})
	}
	// A removal leaves no trace of its own, but an apply that made it has a new time.
	if latest := o.LastWrite(); latest.Time.After(previous) && latest.Time.After(write.Time) {
		write = latest
	}
	if write.Manager == "" || write.Time.Before(previous) {
		r.Time = time.Now().UTC().Truncate(time.Second)
		return
	}
	r.Time = write.Time
	r.Writer = write.Manager
	ours := strings.HasPrefix(write.Manager, kube.DefaultManager)
	if ours {
		r.User = fmt.Sprintf("%.*s", maxText, o.Annotations[kube.UserAnnotation])
	}
	// The provider sets or removes the cause with each write. Another writer may have left that of an earlier change in place.
	cause := o.Annotations[kube.CauseAnnotation]
	fresh := ours || r.Action == Created || earlier != nil && earlier.cause != cause
	if fresh && slices.Contains(write.Annotations, kube.CauseAnnotation) {
		r.Cause = fmt.Sprintf("%.*s", maxText, cause)
	}
}
