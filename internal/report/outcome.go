package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// Application is what the plan does to one.
type Application struct {
	Name              string     `json:"name"`
	Status            string     `json:"status"`
	Verdicts          []Obstacle `json:"verdicts,omitempty"`
	Notes             []string   `json:"notes,omitempty"`
	Objects           []Object   `json:"objects,omitempty"`
	IgnoreDifferences []Ignored  `json:"ignoreDifferences,omitempty"`
}

// Obstacle says what keeps the change of a published object from being deployed.
type Obstacle struct {
	Object string        `json:"object"`
	State  verdict.State `json:"state"`
	Reason string        `json:"reason"`
	Fix    string        `json:"fix,omitempty"`
}

// Object is a rendered one.
type Object struct {
	Action string `json:"action"`
	diff.ID
	Hook      bool     `json:"hook,omitempty"`
	Fields    []Field  `json:"fields,omitempty"`
	Generated []string `json:"generated,omitempty"`
}

// Field has no path if it is a whole object.
type Field struct {
	Path         string `json:"path"`
	Before       any    `json:"before"`
	After        any    `json:"after"`
	RestartsPods bool   `json:"restartsPods,omitempty"`
}

// Ignored is an entry of an Application's ignoreDifferences.
type Ignored struct {
	diff.ID
	Expressions []string `json:"jqPathExpressions"`
}

var (
	statuses = map[preview.Effect]string{
		preview.Unchanged: string(verdict.NoEffect), preview.NotPreviewed: "not rendered", preview.Changes: "changes", preview.Breaks: "stops rendering",
	}
	actions = map[diff.Action]string{diff.Kept: "changed", diff.Added: "added", diff.Removed: "removed", diff.Renamed: "renamed", diff.Left: "not pruned"}
)

func newApplication(o preview.Outcome) Application {
	app := Application{Name: o.Name(), Status: statuses[o.Effect], Notes: o.Notes}
	for _, c := range o.Objects {
		object := Object{Action: actions[c.Action], ID: c.ID, Hook: c.Hook}
		for _, f := range c.Changed {
			object.Fields = append(object.Fields, Field{f.Path.String(), f.Before, f.After, f.Pods == diff.RestartsPods})
		}
		ignored := Ignored{ID: diff.ID{Group: c.Group, Kind: c.Kind, Name: c.Name}}
		for _, f := range c.Generated {
			object.Generated = append(object.Generated, f.Path.String())
			if slices.ContainsFunc(c.Changed, func(changed diff.Field) bool { return slices.Equal(changed.Path, f.Path) }) {
				app.Notes = append(app.Notes, fmt.Sprintf("%s %s: %s is only in part generated, so to ignore it would keep this change from the cluster",
					c.Kind, c.Name, f.Path))
				continue
			}
			ignored.Expressions = append(ignored.Expressions, jqPath(f.Path))
			// The cluster keeps as data what a Secret's manifest has as stringData.
			if rest, found := strings.CutPrefix(jqPath(f.Path), `.["stringData"]`); found && c.Kind == "Secret" {
				ignored.Expressions = append(ignored.Expressions, `.["data"]`+rest)
			}
		}
		app.Objects = append(app.Objects, object)
		// Argo CD never compares a hook.
		if len(ignored.Expressions) > 0 && !c.Hook {
			app.IgnoreDifferences = append(app.IgnoreDifferences, ignored)
		}
	}
	return app
}

func jqPath(p values.Path) string {
	expression := "."
	for _, step := range p {
		key, _ := json.Marshal(step.Key)
		switch {
		case !step.IsIndex:
			expression += fmt.Sprintf("[%s]", key)
		case step.Key == "":
			expression += fmt.Sprintf("[%d]", step.Index)
		default:
			expression += fmt.Sprintf("[]? | select(.name == %s) | .", key)
		}
	}
	return expression
}
