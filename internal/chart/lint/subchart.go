package lint

import (
	"maps"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// misplacedKeys finds the keys of set, the values of the chart c at p, that only a subchart of c
// has a use for. Values written for a chart end up there when another chart wraps it.
func misplacedKeys(c *helm.Chart, set values.Tree, p values.Path) []Finding {
	var found []Finding
	subcharts := c.Subcharts()
	advice := map[string]string{}
	for _, sub := range subcharts {
		inner, _ := set[sub.Key].(values.Tree)
		found = append(found, misplacedKeys(sub.Chart, inner, below(p, sub.Key))...)
		if _, written := set[sub.Name]; written && sub.Name != sub.Key {
			advice[sub.Name] = "names a subchart that has an alias; its values go below " + moveTo(below(p, sub.Key))
		}
	}
	for key := range set {
		if owner := ownerOf(key, subcharts, set, p); owner != nil && advice[key] == "" {
			advice[key] = "is a key of a subchart, and the chart itself does not use it; move it below " + moveTo(owner)
		}
	}
	delete(advice, globalKey)
	for _, sub := range subcharts {
		delete(advice, sub.Key)
	}
	// A key with a default is the chart's own, unless it has no templates: its defaults may then be as misplaced as the values.
	maps.DeleteFunc(advice, func(key, _ string) bool {
		_, hasDefault := c.Values[key]
		return hasDefault && slices.ContainsFunc(c.Files, helm.File.IsTemplate)
	})
	if len(advice) == 0 {
		return found
	}
	uses := usesOf(c, set)
	for _, key := range slices.Sorted(maps.Keys(advice)) {
		if !uses(key) {
			found = append(found, Finding{below(p, key), advice[key]})
		}
	}
	return found
}

func moveTo(p values.Path) string {
	return p.String() + ", or set `under: " + p.String() + "` on a source that is written for the subchart"
}

// ownerOf returns the path of the first subchart, at any depth, whose defaults have key. A key
// that set also gives to the subchart has no owner, as it is likely the anchor of a YAML alias.
func ownerOf(key string, subcharts []helm.Subchart, set values.Tree, p values.Path) values.Path {
	for _, sub := range subcharts {
		inner, _ := set[sub.Key].(values.Tree)
		if _, repeated := inner[key]; repeated {
			return nil
		}
	}
	for _, sub := range subcharts {
		if _, known := sub.Values[key]; known && sub.Type != libraryType {
			return below(p, sub.Key)
		}
	}
	for _, sub := range subcharts {
		inner, _ := set[sub.Key].(values.Tree)
		if owner := ownerOf(key, sub.Subcharts(), inner, below(p, sub.Key)); owner != nil {
			return owner
		}
	}
	return nil
}

// usesOf returns a test of whether c itself, apart from its subcharts, may use a key at the top of its values.
func usesOf(c *helm.Chart, set values.Tree) func(key string) bool {
	l := newKeyLint()
	l.learnOwn(c, nil)
	l.learnFromValues(set, nil)
	return func(key string) bool {
		return l.mentions.absolute[""] == dumped || l.mentions.of([]string{key}) != unused
	}
}
