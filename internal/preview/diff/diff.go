// Package diff finds the objects and fields in which the renders before and
// after a change differ. It takes two renders of each side, and so tells what a
// chart generates anew each time from what the change alters.
//
// Its results hold names and keys, which a template can derive from a value, and
// if asked the values too. They must be checked before they are shown.
package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Renders are the YAML documents of two renders of each side.
type Renders struct {
	Old, OldAgain, New, NewAgain []string
	// OldNamespace and NewNamespace are where the objects land that state none.
	OldNamespace, NewNamespace string
	// Detailed asks for the values of fields, and for list items by name. An object that comes or goes is then one field.
	Detailed bool
}

func (r Renders) all() (documents [4][]document) {
	namespaces := [4]string{r.OldNamespace, r.OldNamespace, r.NewNamespace, r.NewNamespace}
	for i, texts := range [4][]string{r.Old, r.OldAgain, r.New, r.NewAgain} {
		for _, text := range texts {
			documents[i] = append(documents[i], document{text, namespaces[i]})
		}
	}
	return documents
}

// ClusterScoped reports whether the objects of a kind have no namespace.
type ClusterScoped func(apiVersion, kind string) bool

// Action is what becomes of an object.
type Action int

// The actions.
const (
	// Kept is for an object that both sides have.
	Kept Action = iota
	Added
	Removed
	// Renamed is for an object that has another name in each render.
	Renamed
	// Left is for an object that is no longer rendered, and that Argo CD is told not to prune.
	Left
)

// Change is what happens to one object.
type Change struct {
	ID
	Action Action
	// Changed are the fields that the change alters, and Generated those that differ in each render. A field can be both.
	Changed, Generated []Field
	// Hook is set for an object that Argo CD runs during a sync or a deletion, and does not keep in sync.
	Hook bool
	// Before and After are the whole object, or nil. Nothing in them is ever hidden, so they are not to be shown.
	Before, After values.Tree
}

// Field is a place in an object.
type Field struct {
	Path values.Path
	Pods PodEffect
	// Before and After are nil where there is no such field.
	Before, After any
}

// Compare lists the changes, sorted by ID.
func Compare(r Renders, clusterScoped ClusterScoped) []Change {
	var sides [4]map[ID]values.Tree
	ids := map[ID]bool{}
	for i, documents := range relevant(r.all(), clusterScoped) {
		sides[i] = index(documents)
		for id := range sides[i] {
			ids[id] = true
		}
	}
	var changes []Change
	for _, id := range slices.SortedFunc(maps.Keys(ids), compareIDs) {
		if change, differs := compareObject(id, sides[0][id], sides[1][id], sides[2][id], sides[3][id], r.Detailed); differs {
			changes = append(changes, change)
		}
	}
	return changes
}

// Objects compares two versions of an object that hold nothing generated.
func Objects(id ID, old, next values.Tree, detailed bool) Change {
	change, _ := compareObject(id, old, old, next, next, detailed)
	return change
}

func compareObject(id ID, old, oldAgain, next, nextAgain values.Tree, detailed bool) (change Change, differs bool) {
	change = Change{ID: id, Hook: isHook(next) || next == nil && isHook(old), Before: old, After: next}
	wasThere := old != nil && oldAgain != nil
	c := fieldComparer{id: id, object: next, detailed: detailed}
	switch {
	case next == nil && wasThere && nextAgain == nil:
		change.Action = Removed
		if strings.Contains(values.TextAt(old, "metadata", "annotations", syncOptions), "Prune=false") {
			change.Action = Left
		} else if detailed {
			change.Changed = []Field{{Before: old}}
		}
	case next == nil:
		// This is a random name in one of the other renders. The first new render reports the object.
		return change, false
	case nextAgain == nil:
		change.Action = Renamed
	case !wasThere:
		change.Action = Added
		if detailed {
			c.compare(nil, versions{next, nextAgain, next, nextAgain})
			change.Changed = []Field{{After: next}}
			change.Generated = c.generated
		}
	default:
		c.compare(nil, versions{old, oldAgain, next, nextAgain})
		change.Changed = c.changed
		change.Generated = c.generated
		return change, len(c.changed)+len(c.generated) > 0
	}
	return change, true
}

func compareIDs(a, b ID) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Group, b.Group), cmp.Compare(a.repeat, b.repeat),
	)
}
