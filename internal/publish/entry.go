package publish

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// WriterAnnotation is a kind of annotation of which each writer of an object has its own.
type WriterAnnotation string

// The kinds.
const (
	// EntryAnnotation holds an Entry.
	EntryAnnotation WriterAnnotation = "helmbridge.io/entry."
	// EntryPendingAnnotation is set while an entry's last change awaits its verdict.
	EntryPendingAnnotation WriterAnnotation = "helmbridge.io/entry-pending."
	// OverridesAnnotation lists the paths whose override is meant, for a writer that is no entry.
	OverridesAnnotation WriterAnnotation = "helmbridge.io/allow-overridden."
	// HandoverAnnotation holds a Handover.
	HandoverAnnotation WriterAnnotation = "helmbridge.io/handover."
)

// Of returns the annotation of the writer with this field manager.
func (a WriterAnnotation) Of(manager string) string {
	return string(a) + strings.ReplaceAll(manager, "/", ".")
}

// AnnotationsOf lists one writer's annotation of each kind.
func AnnotationsOf(manager string) []string {
	return []string{EntryAnnotation.Of(manager), EntryPendingAnnotation.Of(manager), OverridesAnnotation.Of(manager), HandoverAnnotation.Of(manager)}
}

// decodeAll returns each writer's annotation of a kind, by field manager. It skips those that are damaged.
func decodeAll[T any](o *kube.Object, kind WriterAnnotation) map[string]T {
	all := map[string]T{}
	for key, text := range o.Annotations {
		var value T
		if writer, found := strings.CutPrefix(key, string(kind)); found && json.Unmarshal([]byte(text), &value) == nil {
			all[strings.ReplaceAll(writer, ".", "/")] = value
		}
	}
	return all
}

// Entry is one writer's part of a shared object. It is stored in the object, because
// the field managers forget a key that somebody edits, and a restore forgets them all.
type Entry struct {
	Keys            []string `json:"keys,omitempty"`
	Projects        []string `json:"projects,omitempty"`
	AllowOverridden []string `json:"allowOverridden,omitempty"`
}

// Entries returns the entries of a shared object, by field manager.
func Entries(o *kube.Object) map[string]Entry { return decodeAll[Entry](o, EntryAnnotation) }

// AllowedOverrides returns the paths in a key whose override its writer means.
func AllowedOverrides(o *kube.Object, key string) (paths []string) {
	for _, listed := range decodeAll[[]string](o, OverridesAnnotation) {
		paths = append(paths, listed...)
	}
	for _, entry := range Entries(o) {
		if slices.Contains(entry.Keys, key) {
			paths = append(paths, entry.AllowOverridden...)
		}
	}
	return paths
}

// Grant is the grant of the whole object, if this writer grants these projects.
func (o Owner) Grant(projects []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(projects, o.OtherProjects))))
}

// CheckEntry refuses to write keys as an entry unless they are free, or among those that the writer had before.
func (o Owner) CheckEntry(live *kube.Object, keys, before []string) error {
	// Where the answer to a write was lost, only the object knows of it.
	before = slices.Concat(before, Entries(live)[o.Manager].Keys)
	for _, key := range keys {
		_, present := live.Data[key]
		if slices.Contains(o.Others.Keys, key) || present && !slices.Contains(before, key) {
			return fmt.Errorf("the key %q of %s %w", key, live.ID, kube.ErrExists)
		}
	}
	return nil
}

// Handover is what the deletion of a tainted resource leaves in the object, instead of deleting it,
// for the creation that follows. It stands in the object since the run may end between the two.
type Handover struct {
	Keys []string `json:"keys"`
	// Key holds the values.
	Key string `json:"key"`
	// The revisions pin what was written, so that the creation keeps a generated password.
	ValuesWORevision *int64 `json:"valuesWORevision,omitempty"`
	DataWORevision   *int64 `json:"dataWORevision,omitempty"`
}

// FindHandover returns the Handover for a writer of these keys, and the field manager that left it.
// In a shared object it is one that has a key in common.
func FindHandover(live *kube.Object, keys []string) (manager string, handover *Handover) {
	handovers := decodeAll[*Handover](live, HandoverAnnotation)
	entries := Entries(live)
	for _, manager := range slices.Sorted(maps.Keys(handovers)) {
		if handover := handovers[manager]; handover != nil && (len(entries) == 0 || Overlap(handover.Keys, keys)) {
			return manager, handover
		}
	}
	return "", nil
}

// Overlap reports whether two lists have a key in common.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(key string) bool { return slices.Contains(b, key) })
}
