package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// Level is how loud an outcome is.
type Level int

// The levels. An Error only fails a run that has a goal, and is a warning in any other.
const (
	Silent Level = iota
	Warning
	Error
)

// Outcome is a verdict in its place among the others.
type Outcome struct {
	ID kube.ID
	// App is the Application's key or pattern, or "ApplicationSet" and a key. It is empty if the outcome concerns no single one.
	App string
	Verdict
	Level   Level
	summary string
}

// Results holds the outcomes of some changes.
type Results struct {
	Goal     Stage
	Changes  []Change
	Outcomes []Outcome
}

func (j *judging) results() Results {
	report := Results{Goal: j.goal, Changes: j.changes, Outcomes: j.general}
	byOrigin := map[*origin][]*consumerCase{}
	for _, c := range j.cases {
		byOrigin[c.origin] = append(byOrigin[c.origin], c)
	}
	for _, c := range j.cases {
		outcome := Outcome{App: c.subject(), Verdict: c.Verdict, Level: c.level(byOrigin[c.origin]), summary: "The helmbridge server does not deliver"}
		if change := cmp.Or(c.Change, c.Origin); change != nil {
			outcome.ID = change.ID
		}
		report.Outcomes = append(report.Outcomes, outcome)
	}
	return report
}

// level weighs a verdict against those of all the consumers of the same change.
func (c *consumerCase) level(all []*consumerCase) Level {
	switch c.State {
	case "", Deployed:
		// A value that another consumer deploys is no typo.
		if c.Reason == "" || c.onlyHooks && slices.ContainsFunc(all, (*consumerCase).tookChange) {
			return Silent
		}
		return Warning
	case WaitsForPerson:
		return Warning
	case NoEffect:
		if slices.ContainsFunc(all, func(other *consumerCase) bool { return other.State != NoEffect }) {
			return Silent
		}
		return Warning
	case Overridden:
		if !c.awaitsItsWrite() && slices.ContainsFunc(c.Overrides, func(o Override) bool { return !slices.ContainsFunc(all, o.reaches) }) {
			return Error
		}
		return Warning
	}
	switch {
	// Without a goal, a render is all that was asked for.
	case c.Goal == NoStage && (c.State == Unconfirmed || c.State == Progressing) && (c.Reached >= Rendered || c.needsOther):
		return Silent
	// An error would keep the same apply from writing the other object, or the Application.
	case c.needsOther, c.expected, c.awaitsItsWrite():
		return Warning
	default:
		return Error
	}
}

// tookChange reports whether the change has altered something in this Application beside its hooks.
func (c *consumerCase) tookChange() bool {
	return c.App != nil && c.State == Deployed && !c.onlyHooks && !c.awaitsItsWrite() && !c.readsOtherKeys()
}

// awaitsItsWrite reports whether the Application was judged by a spec that Terraform replaces after this change.
func (c *consumerCase) awaitsItsWrite() bool {
	return c.Goal > NoStage && c.Change != nil && c.App != nil && c.updatedByTerraform()
}

func (o Override) reaches(c *consumerCase) bool {
	reads := slices.ContainsFunc(c.own(), func(r argocd.Reference) bool { return r.Reads(o.Key) && !r.Pinned && !r.Misspelt })
	return reads && !slices.ContainsFunc(c.Overrides, o.sameValue)
}

// Pending reports whether a later run has something left to wait for.
func (r Results) Pending(id kube.ID) bool {
	return slices.ContainsFunc(r.Outcomes, func(o Outcome) bool {
		return o.ID == id && (o.undelivered || r.Goal > NoStage && (o.Level == Error || o.needsOther))
	})
}

// Message is the outcomes of one state and cause, worded for the user.
type Message struct {
	// Summary names the Application and the state. Detail begins with the cause.
	Summary, Detail string
	State           State
	// Fatal is set if the run has failed because of it, and Pending if a later one has something left to do.
	Fatal, Pending bool
}

const (
	maxMessages = 8
	maxReason   = 800
)

// Messages groups the outcomes that are not silent by cause, the gravest first, and stays short however many there are.
func (r Results) Messages() []Message {
	type cause struct {
		state  State
		level  Level
		reason string
	}
	var causes []cause
	groups := map[cause][]Outcome{}
	for _, o := range slices.SortedStableFunc(slices.Values(r.Outcomes), func(a, b Outcome) int { return int(b.Level - a.Level) }) {
		// Servers often name the Application in their message, which must not part equal causes.
		_, name, _ := strings.Cut(o.App, "/")
		key := cause{o.State, o.Level, strings.ReplaceAll(o.Reason, `"`+name+`"`, "")}
		if groups[key] == nil && o.Level > Silent {
			causes = append(causes, key)
		}
		groups[key] = append(groups[key], o)
	}
	var messages []Message
	var others []string
	for _, key := range causes {
		if len(messages) < maxMessages {
			messages = append(messages, r.message(groups[key]))
			continue
		}
		for _, o := range groups[key] {
			others = append(others, fmt.Sprintf("%s (%s)", cmp.Or(o.App, o.ID.String()), o.State))
		}
	}
	if len(others) > 0 {
		messages[len(messages)-1].Detail += "\n\nFor other causes: " + argocd.Abridge(others) + ". helmbridge status lists all."
	}
	return messages
}

func (r Results) message(group []Outcome) Message {
	var apps, objects []string
	for _, o := range group {
		apps = append(apps, o.App)
		objects = append(objects, o.ID.String())
	}
	apps = slices.Compact(slices.Sorted(slices.Values(apps)))
	objects = slices.Compact(slices.Sorted(slices.Values(objects)))
	first := group[0]
	m := Message{Summary: first.summary, Detail: first.Sentence(), State: first.State, Fatal: first.Level == Error && r.Goal > NoStage}
	m.Pending = m.Fatal || first.undelivered
	if first.App != "" {
		m.Summary = fmt.Sprintf("%s: %s", counted(apps), first.State)
	}
	if first.App != "" && !strings.HasPrefix(first.App, "ApplicationSet ") {
		m.Summary = "Application " + m.Summary
	}
	// Terraform shows only one of the warnings that share a summary.
	if first.ID.Name != "" {
		m.Summary += " (" + counted(objects) + ")"
	}
	if len(apps) > 1 {
		m.Detail += "\n\nThis concerns " + argocd.Abridge(apps) + "."
	}
	return m
}

func counted(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

// Cause is the reason, fit to be shown. Anybody who writes an Application can write its status, which must not control the user's terminal.
func (v Verdict) Cause() string {
	reason := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' {
			return ' '
		}
		return c
	}, v.Reason)
	if len(reason) > maxReason {
		return strings.ToValidUTF8(reason[:maxReason], "") + " (cut; the rest is in the Application's status)"
	}
	return reason
}

// Sentence is the cause and what to do.
func (v Verdict) Sentence() string { return strings.TrimSpace(v.Cause() + "\n\n" + v.Fix) }
