package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
)

// The lengths at which lists are cut.
const (
	maxApplications = 20
	maxObjects      = 20
	maxFields       = 5
	maxNotes        = 10
	maxNoteLines    = 12
)

// Effect is what a change means for an Application.
type Effect int

// The effects, the gravest last.
const (
	// Unchanged allows for fields that the chart generates anew.
	Unchanged Effect = iota
	NotPreviewed
	Changes
	// Breaks is for an Application that rendered before the change and does not after it.
	Breaks
)

// Outcome is the preview of one Application.
type Outcome struct {
	// App is namespace/name.
	App     string
	Effect  Effect
	Objects []diff.Change
	// Notes say why there is no list of objects, and what lint has found.
	Notes []string
	// Assumed names the versions of Helm and Kubernetes for each source.
	Assumed []string
	// Placeholders is set if the new side was rendered with any.
	Placeholders bool
	// Unchecked is set if it may break unnoticed: it was not previewed, and the apply will not know more.
	Unchecked bool
	Losses    []Loss
	// Deleted is set if its ApplicationSet deletes it.
	Deleted bool
	// destroyed is set if what becomes of it follows from a destroy, which is meant.
	destroyed bool
	// unsupported is set if no login or permission would let it be previewed, as for kustomize.
	unsupported bool
	// isSet is set if App names an ApplicationSet.
	isSet bool
	// shownAs stands for a name that must not show.
	shownAs string
}

// Name is what a message calls it.
func (o Outcome) Name() string {
	if o.isSet {
		return "ApplicationSet " + cmp.Or(o.shownAs, o.App)
	}
	return cmp.Or(o.shownAs, o.App)
}

// Outcomes are the preview of a change.
type Outcomes []Outcome

// addLosses passes over an Application that its set deletes.
func (all Outcomes) addLosses(losses []Loss) {
	for _, loss := range losses {
		if i := slices.IndexFunc(all, func(o Outcome) bool { return o.App == loss.App && !o.isSet && !o.Deleted }); i >= 0 {
			all[i].Losses = append(all[i].Losses, loss)
			all[i].destroyed = all[i].destroyed || loss.destroyed && !loss.GoesOn
		}
	}
}

// Count returns the number of Applications with an effect.
func (all Outcomes) Count(effect Effect) int {
	count := 0
	for _, o := range all {
		if o.Effect == effect {
			count++
		}
	}
	return count
}

// Summary completes a sentence whose subject is what changes.
func (all Outcomes) Summary() string {
	summary := fmt.Sprintf("changes %d of %s", all.Count(Changes)+all.Count(Breaks), counted(len(all), "Application"))
	if unknown := all.Count(NotPreviewed); unknown > 0 {
		summary += fmt.Sprintf(", and may change %d more", unknown)
	}
	return summary
}

// Summary completes a sentence whose subject is the Application.
func (o Outcome) Summary() string {
	changed := len(slices.DeleteFunc(slices.Clone(o.Objects), func(c diff.Change) bool { return !isTrueChange(c) }))
	switch {
	case o.Effect == NotPreviewed:
		return "cannot be previewed"
	case o.Effect == Breaks:
		return "stops rendering"
	case o.Effect == Changes && changed == 0:
		return "changes"
	default:
		return "changes " + counted(changed, "object")
	}
}

func (o Outcome) hasLines() bool { return len(o.Objects)+len(o.Notes) > 0 }

// Detail lists the Applications by name. Where that list is cut, it keeps the gravest.
func (all Outcomes) Detail() string {
	listed := slices.DeleteFunc(slices.Clone(all), func(o Outcome) bool { return !o.hasLines() })
	slices.SortStableFunc(listed, func(a, b Outcome) int { return int(b.Effect - a.Effect) })
	left := listed[min(len(listed), maxApplications):]
	listed = listed[:len(listed)-len(left)]
	slices.SortFunc(listed, func(a, b Outcome) int { return strings.Compare(a.App, b.App) })

	var lines []string
	for _, o := range listed {
		lines = append(lines, o.Name())
		lines = append(lines, o.lines()...)
	}
	if len(left) > 0 {
		lines = append(lines, fmt.Sprintf("and %s", counted(len(left), "more Application")))
	}
	return strings.TrimSpace(strings.Join(lines, "\n") + "\n\n" + all.Assumptions())
}

// Assumptions names the versions that the renders took for granted.
func (all Outcomes) Assumptions() string {
	var assumed, sentences []string
	for _, o := range all {
		assumed = append(assumed, o.Assumed...)
	}
	slices.Sort(assumed)
	if len(assumed) > 0 {
		sentences = append(sentences, "Assumed: "+strings.Join(slices.Compact(assumed), "; ")+".")
	}
	if slices.ContainsFunc(all, func(o Outcome) bool { return o.Placeholders }) {
		sentences = append(sentences, "Placeholders stand for the values that are not known until the apply.")
	}
	return strings.Join(sentences, " ")
}

// lines are indented, which also keeps Terraform from wrapping them.
func (o Outcome) lines() []string {
	// True changes come first, so that a cut takes the others.
	objects := slices.Concat(
		slices.DeleteFunc(slices.Clone(o.Objects), func(c diff.Change) bool { return !isTrueChange(c) }),
		slices.DeleteFunc(slices.Clone(o.Objects), isTrueChange),
	)
	var lines []string
	for _, c := range objects[:min(len(objects), maxObjects)] {
		lines = append(lines, objectLines(c)...)
	}
	if more := len(objects) - maxObjects; more > 0 {
		lines = append(lines, "and "+counted(more, "more object"))
	}
	for _, note := range cut(o.Notes, maxNotes) {
		parts := slices.DeleteFunc(strings.Split(note, "\n"), func(line string) bool { return line == "" })
		lines = append(lines, strings.Join(cut(parts, maxNoteLines), "\n    "))
	}
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func objectLines(c diff.Change) []string {
	name := c.Kind + " " + strings.TrimPrefix(c.Namespace+"/"+c.Name, "/")
	if c.Hook {
		name += " (hook)"
	}
	switch c.Action {
	case diff.Added:
		return []string{"+ " + name}
	case diff.Removed:
		return []string{"- " + name}
	case diff.Left:
		return []string{"! " + name + ": is no longer rendered, but stays because of Prune=false"}
	case diff.Renamed:
		return []string{"! " + name + ": its name differs on every render"}
	}
	var lines []string
	if len(c.Changed) > 0 {
		lines = append(lines, fmt.Sprintf("~ %s: %s%s", name, fieldList(c.Changed), podEffect(c.Changed)))
	}
	if len(c.Generated) > 0 {
		lines = append(lines, fmt.Sprintf("! %s: %s differs on every render%s", name, fieldList(c.Generated), podEffect(c.Generated)))
	}
	return lines
}

func fieldList(fields []diff.Field) string {
	var paths []string
	seen := map[string]bool{}
	for _, field := range fields {
		// Hidden keys make paths equal.
		if path := field.Path.String(); !seen[path] {
			seen[path] = true
			paths = append(paths, path)
		}
	}
	return strings.Join(cut(paths, maxFields), ", ")
}

func podEffect(fields []diff.Field) string {
	switch slices.MaxFunc(fields, func(a, b diff.Field) int { return int(a.Pods - b.Pods) }).Pods {
	case diff.RestartsPods:
		return " (restarts pods)"
	case diff.InPodTemplate:
		return " (changes the pod template)"
	default:
		return ""
	}
}

// cut ends a long list with a count.
func cut(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
