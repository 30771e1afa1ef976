package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

// Writer is one resource's part in an object, which others may share.
type Writer struct {
	publish.Owner
	// Keys are those that it has written, and Granted is set if it has set a grant.
	Keys    []string
	Granted bool
	// Entry is set for shared = true.
	Entry bool
}

// NewChange begins a change that alters nothing. live is nil or empty if the object does not exist.
func NewChange(id kube.ID, live *kube.Object) Change {
	if live == nil || live.UID == "" {
		return Change{ID: id}
	}
	return Change{ID: id, Before: live, After: live}
}

// Write adds a resource's write to the change. The keys and the grant of the other writers stay.
// A project that is not known yet is an empty name.
func (c *Change) Write(w Writer, data map[string][]byte, projects []string, knowledge Knowledge) {
	current := cmp.Or(c.After, &kube.Object{})
	undecided := slices.Contains(projects, "")
	// The grant may turn out to have a project that it seems to lack.
	if undecided {
		knowledge = max(knowledge, WithPlaceholders)
	}
	// An entry that joins takes no grant away, nor does a writer that leaves the grant to others.
	joins := w.Entry && len(w.Keys) == 0
	if undecided || joins || !w.Entry && len(projects) == 0 && (!w.Granted || w.SharesAnnotation(argocd.ProjectsAnnotation)) {
		projects = slices.Concat(projects, argocd.Projects(current))
	}
	next := &kube.Object{ID: c.ID, Data: map[string][]byte{}, Annotations: map[string]string{}}
	maps.Copy(next.Data, current.Data)
	maps.Copy(next.Annotations, current.Annotations)
	next.Annotations[argocd.ProjectsAnnotation] = strings.Join(w.Grant(projects), ",")
	for _, key := range w.Removable(kube.Fields{Keys: w.Keys}).Keys {
		delete(next.Data, key)
	}
	maps.Copy(next.Data, data)
	c.After = next
	c.Knowledge = max(c.Knowledge, knowledge)
	c.destroyed = false
}

// Remove takes a resource out of the object, which goes unless others share it. destroyed is false for a rename.
func (c *Change) Remove(w Writer, destroyed bool) {
	switch {
	case w.Shared():
		c.Write(w, nil, nil, Known)
	// The last entry leaves an empty object, with its grant, until the Applications that it generated are gone.
	case w.Entry:
		c.Write(w, nil, projectsOf(c.Before), Known)
	default:
		c.After = nil
	}
	c.destroyed = destroyed
}

// Granted reports whether any project may read the object, before or after the change.
func (c Change) Granted() bool { return len(projectsOf(c.Before))+len(projectsOf(c.After)) > 0 }
