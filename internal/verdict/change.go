package verdict

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Change is a write or a deletion of an object. Its JSON holds names alone, so that a later run can wait again.
type Change struct {
	ID kube.ID `json:"id"`
	// Object is as it was written, or nil if it was deleted.
	Object *kube.Object `json:"-"`
	// Projects could read it before the change.
	Projects []string `json:"projects,omitempty"`
	// Paths holds, for each key with new content, the paths of the values that are new in it.
	Paths       map[string][]values.Path `json:"paths,omitempty"`
	RemovedKeys []string                 `json:"removedKeys,omitempty"`
	// Keys are an entry's own, the removed ones included. They are nil for an object that is not shared.
	Keys []string `json:"keys,omitempty"`
	// Children holds the descendants that a wait has counted, so that a later one waits for them again. The key "*" stands for all.
	Children map[string]bool `json:"children,omitempty"`
	// AllowOverridden stands for the object's annotations in a change that is only planned.
	AllowOverridden []string `json:"-"`
	// OutsideTerraform is set if no apply follows, which would write the Applications that have the object's ref.
	OutsideTerraform bool `json:"-"`
	// New is set if the object or a grant is.
	New bool `json:"-"`
}

// NewChange compares two versions of an object. One that does not exist is nil.
func NewChange(id kube.ID, before, after *kube.Object) Change {
	change := Change{ID: id, Object: after, Paths: map[string][]values.Path{}, Children: map[string]bool{}}
	if before == nil {
		before = &kube.Object{}
	}
	change.Projects = argocd.Projects(before)
	if after == nil {
		return change
	}
	change.New = slices.ContainsFunc(argocd.Projects(after), func(p string) bool { return !slices.Contains(change.Projects, p) })
	for key, text := range after.Data {
		if old, had := before.Data[key]; !had || !bytes.Equal(old, text) {
			change.Paths[key] = values.NewPaths(parse(old), parse(text))
		}
	}
	for key := range before.Data {
		if _, kept := after.Data[key]; !kept {
			change.RemovedKeys = append(change.RemovedKeys, key)
		}
	}
	return change
}

// Only restricts the change to the keys of one entry of a shared object.
func (c Change) Only(keys []string) Change {
	c.Keys = append([]string{}, slices.Compact(slices.Sorted(slices.Values(keys)))...)
	maps.DeleteFunc(c.Paths, func(key string, _ []values.Path) bool { return !slices.Contains(keys, key) })
	c.RemovedKeys = slices.DeleteFunc(c.RemovedKeys, func(key string) bool { return !slices.Contains(keys, key) })
	return c
}

// OverrideAllowed reports whether the writer of a key means the value at path, or one above it, to be overridden.
func (c *Change) OverrideAllowed(key, path string) bool {
	if c == nil || c.Object == nil {
		return false
	}
	return slices.ContainsFunc(slices.Concat(c.AllowOverridden, publish.AllowedOverrides(c.Object, key)), func(allowed string) bool {
		below, found := strings.CutPrefix(path, allowed)
		return found && (below == "" || below[0] == '.' || below[0] == '[')
	})
}

// OnlyAllowedOverrides reports whether the change has new values, and all of them may be overridden. It is then meant to have no effect.
func (c *Change) OnlyAllowedOverrides() bool {
	if c == nil {
		return false
	}
	for key, paths := range c.Paths {
		refused := func(p values.Path) bool { return !c.OverrideAllowed(key, p.String()) }
		if !c.OverrideAllowed(key, key) && (len(paths) == 0 || slices.ContainsFunc(paths, refused)) {
			return false
		}
	}
	return len(c.Paths) > 0
}

// After includes an earlier change of the same object, whose verdict is still open.
func (c Change) After(earlier Change) Change {
	c.Projects = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Projects, earlier.Projects))))
	c.RemovedKeys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.RemovedKeys, earlier.RemovedKeys))))
	maps.Copy(c.Children, earlier.Children)
	for key, paths := range earlier.Paths {
		if c.Object == nil || c.Object.Data[key] == nil {
			continue
		}
		content := parse(c.Object.Data[key])
		c.Paths[key] = append(c.Paths[key], slices.DeleteFunc(slices.Clone(paths), func(p values.Path) bool {
			return !values.Has(content, p) || slices.ContainsFunc(c.Paths[key], func(known values.Path) bool { return slices.Equal(known, p) })
		})...)
	}
	return c
}

// parse gives nothing for content that is encrypted, or is no values file.
func parse(text []byte) values.Tree {
	if decrypt.Detect(text) != decrypt.FormatNone {
		return nil
	}
	tree, _ := values.Parse(text)
	return tree
}

// granted lists the projects whose Applications the change concerns.
func (c *Change) granted() argocd.Granted {
	if c.Object == nil {
		return argocd.Granted{c.ID: c.Projects}
	}
	return argocd.Granted{c.ID: slices.Concat(c.Projects, argocd.Projects(c.Object))}
}

// precedes reports whether the content was written before a time. Two clocks meet here, but only "no effect" depends on it.
func (c *Change) precedes(t time.Time) bool {
	if c == nil || c.Object == nil {
		return false
	}
	return c.Object.LastWrite().Time.Before(t)
}

// refusedValue matches where the API server quotes what it refuses, which may come from any source.
var refusedValue = regexp.MustCompile(`(Invalid|Unsupported|Duplicate) value: "(\\.|[^"\\])*"`)

// hideInName leaves the name of a deployed object as it is, unless a Secret may have gone into it.
func (c *Change) hideInName(name string) string {
	if c == nil || c.ID.Kind != kube.Secret {
		return name
	}
	return c.hide(name)
}

// hide takes the object's values out of a message of Argo CD's.
func (c *Change) hide(message string) string {
	message = refusedValue.ReplaceAllString(message, "$1 value: "+values.Hidden)
	if c == nil || c.Object == nil || message == "" {
		return message
	}
	content := values.Tree{}
	for key, text := range c.Object.Data {
		content[key] = string(text)
		if tree := parse(text); tree != nil {
			content[key] = tree
		}
	}
	return redact.Inputs{Values: content}.Scrub(message)
}
