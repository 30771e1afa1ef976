package chart

import (
	"regexp"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// helmLog collects what Helm logs. The entries hold values, so they are only
// ever matched, never shown.
type helmLog struct{ entries []string }

func (l *helmLog) Write(entry []byte) (int, error) {
	l.entries = append(l.entries, string(entry))
	return len(entry), nil
}

// logForms are the entries that a user can act on. The group is a dotted key
// that follows prefix.
var logForms = []struct {
	pattern      *regexp.Regexp
	prefix, says string
}{
	{regexp.MustCompile(`^warning: cannot overwrite table with non table for [^.]+\.(.+?) \(`), "", "is not a map, and replaces a map in the chart's defaults"},
	{regexp.MustCompile(`^warning: destination for [^.]+\.(.+?) is a table\.`), "", "is a map, and replaces a default that is not"},
	{regexp.MustCompile(`^warning: skipped value for [^.]+\.(.+): Not a table`), "", "is a map, and replaces a default that is not"},
	{regexp.MustCompile(`^warning: skipping globals because source (global) `), "", "is not a map, so subcharts do not get it"},
	{regexp.MustCompile(`^Warning: Condition path '(.+)' for chart `), "", "is not a boolean, so it neither enables nor disables its subchart"},
	{regexp.MustCompile(`^Warning: Tag '(.+)' for chart `), "tags.", "is not a boolean, so it neither enables nor disables a subchart"},
}

// findings restates the entries about keys in set. The others are for the chart's authors.
func (l *helmLog) findings(set values.Tree) []finding {
	var found []finding
	for _, entry := range l.entries {
		for _, form := range logForms {
			if match := form.pattern.FindStringSubmatch(entry); match != nil {
				if p := findDotted(set, form.prefix+match[1]); p != nil {
					found = append(found, finding{p, form.says})
				}
			}
		}
	}
	return found
}

// findDotted finds the key, not null, that Helm writes as dotted, though keys may hold dots.
func findDotted(t values.Tree, dotted string) values.Path {
	if t[dotted] != nil {
		return values.Path{values.Key(dotted)}
	}
	for end := range len(dotted) {
		if rest, ok := strings.CutPrefix(dotted[end:], "."); ok {
			if child, ok := t[dotted[:end]].(values.Tree); ok {
				if p := findDotted(child, rest); p != nil {
					return append(values.Path{values.Key(dotted[:end])}, p...)
				}
			}
		}
	}
	return nil
}
