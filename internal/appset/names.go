package appset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// MayLoseName reports whether a generator may stop giving one of its names when a file changes. A nil content is a missing file.
// It is for generators that cannot be evaluated, runs no template, and is false only where no name and no selector can depend on what changed.
func (s Spec) MayLoseName(g Generator, before, after []byte) bool {
	var old, next []values.Tree
	var oldErr, nextErr error
	if before != nil {
		old, oldErr = parseFile(before)
	}
	if after != nil {
		next, nextErr = parseFile(after)
	}
	switch {
	case oldErr != nil || nextErr != nil || len(next) < len(old):
		return true
	case !g.hasOverridingGit():
		// A further item only adds Applications.
		next = next[:len(old)]
	}
	deciding := s.decidingParameters(g)
	for i, item := range next {
		var earlier values.Tree
		if i < len(old) {
			earlier = old[i]
		}
		was, is := flatten(earlier), flatten(item)
		for _, name := range slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is))) {
			// A further item of a merge applies only where its merge keys have the values that are there already.
			joins := i >= len(old) && g.Merge != nil && slices.Contains(g.Merge.MergeKeys, name)
			if was[name] != is[name] && !joins && slices.ContainsFunc(deciding, func(used string) bool { return overlaps(name, used) }) {
				return true
			}
		}
	}
	return false
}

// RepeatsNames reports whether a generator gives, for one file, all the names that it gives for another. Like MayLoseName it runs no template.
func (s Spec) RepeatsNames(g Generator, file, other []byte) bool {
	// A file's path is a parameter too, under any prefix.
	byPath := slices.ContainsFunc(s.decidingParameters(g), func(used string) bool {
		return slices.ContainsFunc(g.Gits(), func(git Git) bool { return overlaps(cmp.Or(git.PathParamPrefix, "path"), used) })
	})
	items, _ := parseFile(other)
	return !byPath && len(items) > 0 && !s.MayLoseName(g, other, file)
}

// hasOverridingGit reports whether a merge in g lays the items of files over those of another generator.
func (g Generator) hasOverridingGit() bool {
	if g.Merge != nil && len(g.Merge.Generators) > 1 && len((&Combination{Generators: g.Merge.Generators[1:]}).gits()) > 0 {
		return true
	}
	combination := cmp.Or(g.Matrix, g.Merge)
	return combination != nil && slices.ContainsFunc(combination.Generators, Generator.hasOverridingGit)
}

// overlaps reports whether one of two dotted paths is at or below the other. The empty path is above all.
func overlaps(a, b string) bool {
	return b == "" || strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

// decidingParameters returns the dotted paths of all parameters on which a name or a selection may depend.
func (s Spec) decidingParameters(g Generator) []string {
	name, _ := values.At(decodeTree(s.Template), namePath).(string)
	used := s.mentions(name)
	if strings.Contains(s.TemplatePatch, "metadata") && nameField.MatchString(s.TemplatePatch) {
		used = append(used, s.mentions(s.TemplatePatch)...)
	}
	var throughValues []string
	values.Walk(decodeTree(g.written), func(p values.Path, v any) {
		text, _ := v.(string)
		switch place := "." + dotted(p); {
		case strings.Contains(place, ".template.") && !strings.HasSuffix(place, ".template.metadata.name"):
		case selectingField.MatchString(place):
			used = append(append(used, text), s.mentions(text)...)
		case strings.Contains(place, ".matchLabels."):
			used = append(append(used, p[len(p)-1].Key), s.mentions(p[len(p)-1].Key+text)...)
		case len(p) > 1 && p[len(p)-2].Key == "values" && !p[len(p)-1].IsIndex:
			throughValues = append(throughValues, s.mentions(text)...)
		default:
			used = append(used, s.mentions(text)...)
		}
	})
	if slices.ContainsFunc(used, func(name string) bool { return overlaps("values", name) }) {
		return append(used, throughValues...)
	}
	return used
}

var (
	nameField      = regexp.MustCompile(`\bname["']?\s*:`)
	selectingField = regexp.MustCompile(`\.(mergeKeys\.\d+|matchExpressions\.\d+\.key)$`)
	// operand matches a chain of fields, or the dot or $ alone, which hand all parameters to a function.
	operand = regexp.MustCompile(`\$?(\.[\pL\pN_]+)+|\.|\$[\pL\pN_]*`)
)

// mentions returns the dotted paths of the parameters that a template may read.
func (s Spec) mentions(text string) (names []string) {
	for _, action := range tag.FindAllStringSubmatch(text, -1) {
		if !s.GoTemplate {
			names = append(names, strings.TrimSpace(action[1]))
			continue
		}
		for _, chain := range operand.FindAllString(quoted.ReplaceAllString(action[1], ""), -1) {
			names = append(names, strings.TrimLeft(chain, "$."))
		}
	}
	return names
}

var quoted = regexp.MustCompile(`"[^"\\]*"`)
