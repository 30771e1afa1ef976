package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// setSteps gives a step for each Application that a set adds, changes or deletes, and one for the set if it fails or cannot be evaluated.
func (t *tree) setSteps(ctx context.Context, from parent, g Generation) []*step {
	read := ChangesRead(from.changes, t.survey.SetReferences(g.Set))
	from.placeholders = from.placeholders || has(read, WithPlaceholders)
	from.secrecy = t.secrecyOfSet(from.secrecy, g.Set, read)
	var steps []*step
	if g.Broken != nil || g.Unknown != nil {
		outcome := setOutcome(g, from.placeholders)
		outcome.destroyed = allDestroyed(read)
		named := &argocd.Application{ObjectMeta: g.Set.ObjectMeta}
		from.forChild(nil, named).hide(&outcome)
		steps = append(steps, &step{root: from.root, app: g.Set.String(), run: func() (Outcome, []*step) { return outcome, nil }})
	}
	for _, app := range g.Apps {
		steps = append(steps, &step{root: from.root, app: cmp.Or(app.Next, app.Old).Key(), run: func() (Outcome, []*step) {
			return t.generated(ctx, from, g.Set, app)
		}})
	}
	return steps
}

func setOutcome(g Generation, placeholders bool) Outcome {
	outcome := Outcome{App: g.Set.Key(), Effect: NotPreviewed, isSet: true}
	switch {
	case g.Broken == nil:
		outcome.Notes = []string{"may add, change or delete Applications, but it cannot be told which: " + g.Unknown.Error()}
		outcome.Unchecked = !errors.Is(g.Unknown, ErrNotKnownYet)
		outcome.unsupported = true
	case g.WasBroken:
		outcome.Notes = []string{"updates no Application, with or without the change: " + g.Broken.Error()}
	case placeholders:
		outcome.Notes = []string{"cannot be previewed until the apply. With placeholders for the unknown values it fails: " + g.Broken.Error()}
	default:
		outcome.Effect = Breaks
		outcome.Notes = []string{"fails, and so stops updating its Applications: " + g.Broken.Error()}
	}
	return outcome
}

// generated shows what the set does to the Application itself, and then what that renders.
func (t *tree) generated(ctx context.Context, from parent, set *argocd.ApplicationSet, g Generated) (outcome Outcome, steps []*step) {
	app := cmp.Or(g.Next, g.Old)
	own := Outcome{App: app.Key()}
	action := "changed"
	switch {
	case g.Next == nil:
		action = "deleted"
	case g.Old == nil:
		action = "added"
	default:
		own.Objects = t.fieldsOf(g, from)
	}
	from.forChild(t.survey.App(app.Key()), app).hide(&own)
	outcome = Outcome{App: own.App, shownAs: own.shownAs, Deleted: g.Next == nil}
	if g.Next != nil && (g.Old == nil || !sameManifests(g.Old, g.Next) || len(ChangesRead(from.changes, t.survey.References(app))) > 0) {
		outcome, steps = t.child(ctx, from, g.Old, g.Next)
	}
	note := fmt.Sprintf("is %s by %s", action, set)
	if from.secret || from.anonymous || from.isPrivate(set.Name) {
		note = "is " + action + " by an ApplicationSet"
	} else if outcome.shownAs != "" && g.Entry != "" {
		note += ", for the key " + g.Entry
	}
	outcome.Notes = slices.Insert(outcome.Notes, 0, note)
	outcome.Objects = append(own.Objects, outcome.Objects...)
	outcome.Effect = max(outcome.Effect, Changes)
	outcome.Placeholders = outcome.Placeholders || from.placeholders
	return outcome, steps
}

// fieldsOf compares the two manifests of a generated Application. It gives no values while some are placeholders.
func (t *tree) fieldsOf(g Generated, from parent) []diff.Change {
	id := diff.ID{Group: argocd.Applications.Group, Kind: "Application", Namespace: g.Next.Namespace, Name: g.Next.Name}
	change := diff.Objects(id, g.OldManifest, g.NextManifest, t.Disclosure != nil && !from.placeholders)
	for _, field := range change.Changed {
		for i, step := range field.Path {
			if from.isPrivate(step.Key) {
				field.Path[i].Key = values.Hidden
			}
		}
	}
	return []diff.Change{change}
}

// secrecyOfSet goes by the set's inputs, since its templates take no placeholders.
func (t *tree) secrecyOfSet(inherited secrecy, set *argocd.ApplicationSet, read []Change) secrecy {
	s := inherited
	spec, _ := json.Marshal(set.Spec)
	public := redact.Inputs{Public: []string{set.Name, string(spec)}}
	for _, change := range read {
		for _, version := range []*kube.Object{change.Before, change.After} {
			for key, text := range cmp.Or(version, &kube.Object{}).Data {
				public.Public = append(public.Public, key)
				s.secret = s.secret || t.isSensitive(key, string(text))
			}
		}
	}
	s.secret = s.secret || t.isSensitive(string(spec))
	s.isPrivate = func(text string) bool {
		// What a root has written into the set may derive from a value too.
		return inherited.isPrivate != nil && inherited.isPrivate(text) || t.Disclosure == nil && public.MaybeSecret([]string{text})[text]
	}
	return s
}
