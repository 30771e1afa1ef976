package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	argoCDHook  = "argocd.argoproj.io/hook"
	helmHook    = "helm.sh/hook"
	syncOptions = "argocd.argoproj.io/sync-options"
)

// runHooks are the Helm hooks that Argo CD runs. It never applies the others, such as tests.
var runHooks = []string{"pre-install", "pre-upgrade", "post-install", "post-upgrade", "pre-delete", "post-delete"}

// ID names an object. Name is the generateName of one that has no name.
type ID struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// repeat keeps apart the objects of one generateName.
	repeat int
}

type object struct {
	id   ID
	tree values.Tree
}

// document is a rendered text, and the namespace of the objects in it that state none.
type document struct{ text, namespace string }

// relevant parses the documents that differ between the renders, and those that
// may define the same objects again. The rest, which can be megabytes of CRDs, stays unread.
func relevant(renders [4][]document, clusterScoped ClusterScoped) (objects [4][]object) {
	counts := map[document][4]int{}
	for side, documents := range renders {
		for _, d := range documents {
			count := counts[d]
			count[side]++
			counts[d] = count
		}
	}
	parsed := map[document][]object{}
	differing := map[ID]bool{}
	for d, count := range counts {
		if slices.Min(count[:]) != slices.Max(count[:]) {
			parsed[d] = d.parse(clusterScoped)
			for _, o := range parsed[d] {
				differing[ID{Kind: o.id.Kind, Name: o.id.Name}] = true
			}
		}
	}
	for d := range counts {
		if _, done := parsed[d]; !done && mayDefine(d.text, differing) {
			parsed[d] = d.parse(clusterScoped)
		}
	}
	for side, documents := range renders {
		for _, d := range documents {
			objects[side] = append(objects[side], parsed[d]...)
		}
	}
	return objects
}

func mayDefine(text string, ids map[ID]bool) bool {
	for id := range ids {
		if strings.Contains(text, id.Name) && strings.Contains(text, id.Kind) {
			return true
		}
	}
	return false
}

// parse returns the objects of a document that Argo CD would apply. The renderer has refused what cannot be parsed.
func (d document) parse(clusterScoped ClusterScoped) []object {
	whole, _ := values.Parse([]byte(d.text))
	items := []any{whole}
	if listed, isList := whole["items"].([]any); isList {
		items = listed
	}
	var objects []object
	for _, item := range items {
		tree, _ := item.(values.Tree)
		kind := values.TextAt(tree, "kind")
		if kind == "" || !isApplied(tree) {
			continue
		}
		apiVersion := values.TextAt(tree, "apiVersion")
		id := ID{Kind: kind, Name: cmp.Or(values.TextAt(tree, "metadata", "name"), values.TextAt(tree, "metadata", "generateName"))}
		if !clusterScoped(apiVersion, kind) {
			id.Namespace = cmp.Or(values.TextAt(tree, "metadata", "namespace"), d.namespace)
		}
		if group, _, hasGroup := strings.Cut(apiVersion, "/"); hasGroup {
			id.Group = group
		}
		// The ID has the namespace, whether or not the document states it.
		if metadata, ok := tree["metadata"].(values.Tree); ok {
			delete(metadata, "namespace")
		}
		objects = append(objects, object{id, tree})
	}
	return objects
}

// index keeps the last of the objects that have one name, as Argo CD does.
func index(objects []object) map[ID]values.Tree {
	byID := map[ID]values.Tree{}
	for _, o := range objects {
		for values.TextAt(o.tree, "metadata", "name") == "" && byID[o.id] != nil {
			o.id.repeat++
		}
		byID[o.id] = o.tree
	}
	return byID
}

func isHook(tree values.Tree) bool {
	events := values.TextAt(tree, "metadata", "annotations", helmHook)
	return values.TextAt(tree, "metadata", "annotations", argoCDHook) != "" || events != "" && events != "crd-install"
}

func isApplied(tree values.Tree) bool {
	if phase := values.TextAt(tree, "metadata", "annotations", argoCDHook); phase != "" || !isHook(tree) {
		return phase != "Skip"
	}
	events := strings.Split(values.TextAt(tree, "metadata", "annotations", helmHook), ",")
	return slices.ContainsFunc(events, func(event string) bool { return slices.Contains(runHooks, strings.TrimSpace(event)) })
}

// Deploys reports whether the documents have an object that Argo CD keeps in sync.
func Deploys(documents []string) bool {
	return slices.ContainsFunc(documents, func(text string) bool {
		return slices.ContainsFunc(document{text: text}.parse(neverClusterScoped), func(o object) bool { return !isHook(o.tree) })
	})
}

func neverClusterScoped(_, _ string) bool { return false }

// Names returns those of candidates that the documents have as a key, as a list item's name, or as an object's kind, namespace or name.
func Names(documents []string, candidates map[string]bool) map[string]bool {
	found := map[string]bool{}
	note := func(name string) {
		if candidates[name] {
			found[name] = true
		}
	}
	for _, text := range documents {
		for _, o := range (document{text: text}).parse(neverClusterScoped) {
			note(o.id.Kind)
			note(o.id.Namespace)
			note(o.id.Name)
			values.Walk(o.tree, func(p values.Path, v any) {
				note(p.LastKey())
				if len(p) > 0 && p[len(p)-1].IsIndex {
					note(values.TextAt(v, "name"))
				}
			})
		}
	}
	return found
}
