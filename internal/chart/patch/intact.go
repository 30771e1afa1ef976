package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const directive = "$patch"

// kubectlDirective matches those that kustomize does not follow, but copies into the object.
var kubectlDirective = regexp.MustCompile(`^\$(retainKeys$|setElementOrder/|deleteFromPrimitiveList/)`)

// intact reports whether merged has all that a strategic merge patch says, and all of before that it leaves alone.
// Kustomize loses list items whose keys are repeated or only partly given, even in a list that the patch does not name.
func intact(merged, before, patch *yaml.RNode, schema *openapi.ResourceSchema) bool {
	want := cmp.Or(patch, before)
	action := yaml.GetValue(field(patch, directive))
	if action == "replace" {
		before = nil
	}
	switch {
	case yaml.IsMissingOrNull(want) || action == "delete":
		return true
	case want.YNode().Kind == yaml.SequenceNode:
		return itemsIntact(items(merged), items(before), patch, schema)
	case want.YNode().Kind != yaml.MappingNode:
		return merged != nil && merged.YNode().Value == want.YNode().Value
	}
	had, _ := before.Fields()
	said, _ := patch.Fields()
	return !slices.ContainsFunc(append(had, said...), func(key string) bool {
		var below *openapi.ResourceSchema
		if schema != nil {
			below = schema.Field(key)
		}
		return kubectlDirective.MatchString(key) || key != directive && !intact(field(merged, key), field(before, key), field(patch, key), below)
	})
}

func itemsIntact(merged, before []*yaml.RNode, patch *yaml.RNode, schema *openapi.ResourceSchema) bool {
	var strategy string
	var keys []string
	if schema != nil {
		strategy, keys = schema.PatchStrategyAndKeyList()
		schema = schema.Elements()
	}
	// An item that is only a directive replaces or deletes the whole list.
	said := slices.DeleteFunc(items(patch), func(item *yaml.RNode) bool { return len(item.Content()) == 2 && field(item, directive) != nil })
	if patch != nil && (!strings.Contains(strategy, "merge") || len(said) < len(items(patch))) {
		before = nil
	}
	survives := func(old, item *yaml.RNode) bool {
		return slices.ContainsFunc(merged, func(m *yaml.RNode) bool { return intact(m, old, item, schema) })
	}
	for _, item := range said {
		same := func(other *yaml.RNode) bool { return sameItem(item, other, keys) }
		var old *yaml.RNode
		if i := slices.IndexFunc(before, same); i >= 0 {
			old = before[i]
		}
		before = slices.DeleteFunc(before, same)
		deletes := yaml.GetValue(field(item, directive)) == "delete"
		if deletes && slices.ContainsFunc(merged, same) || !deletes && !survives(old, item) {
			return false
		}
	}
	return !slices.ContainsFunc(before, func(old *yaml.RNode) bool { return !survives(old, nil) })
}

// sameItem takes a missing key for TCP, since a port's protocol is the only one that may be left out.
func sameItem(a, b *yaml.RNode, keys []string) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool {
		return cmp.Or(yaml.GetValue(field(a, key)), "TCP") != cmp.Or(yaml.GetValue(field(b, key)), "TCP")
	})
}

func field(node *yaml.RNode, key string) *yaml.RNode {
	if found := node.Field(key); found != nil {
		return found.Value
	}
	return nil
}

func items(node *yaml.RNode) []*yaml.RNode {
	list, _ := node.Elements()
	return list
}

// content copies an object without what names it, and without the annotations, where kustomize keeps its own notes.
func content(r *resource.Resource) *yaml.RNode {
	node := r.Copy()
	for _, key := range []string{yaml.APIVersionField, yaml.KindField} {
		_ = node.PipeE(yaml.Clear(key))
	}
	for _, key := range []string{yaml.NameField, yaml.NamespaceField, yaml.AnnotationsField} {
		_ = node.PipeE(yaml.Lookup(yaml.MetadataField), yaml.Clear(key))
	}
	return node
}
