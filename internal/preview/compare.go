package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/lint"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// comparison is the preview of one Application.
type comparison struct {
	*Previewer
	scope   argocd.Scope
	live    *snapshot
	changes []Change
	// placeholders is set if the new side holds any.
	placeholders bool
	// newMustRender is set for the child of a parent that exists, which a change may not hand a breaking value.
	newMustRender bool

	cluster   *kube.Capabilities
	old, next *side
	renders   diff.Renders
	// The findings are by source. Those of the old side are there only if its charts are others.
	oldFindings, findings [][]lint.Finding
	names                 *redactor
	// children are the changes to Applications and ApplicationSets, with their true names.
	children []diff.Change
}

func (p *Previewer) comparison(scope argocd.Scope, live *snapshot, changes []Change) *comparison {
	return &comparison{Previewer: p, scope: scope, live: live, changes: changes, placeholders: has(changes, WithPlaceholders)}
}

func (c *comparison) side(app *argocd.Application, sources []int, at moment) *side {
	loader := c.Loader
	loader.Scope = c.scope
	loader.Pipeline.Resolver.Objects = overlay{c.live, c.changes, at}
	return &side{app: app, sources: sources, loader: loader}
}

// run compares two sides. old is nil for a new Application.
func (c *comparison) run(ctx context.Context, old, next *side) Outcome {
	err := unknownContent(c.changes)
	if err == nil {
		c.cluster, err = c.Cluster.Capabilities(ctx)
	}
	if err != nil {
		return NotPreviewedFor(next.app.Key(), err)
	}
	c.old = cmp.Or(old, &side{})
	c.next = next
	c.renders.OldNamespace = cmp.Or(c.old.app, next.app).Spec.Destination.Namespace
	c.renders.NewNamespace = next.app.Spec.Destination.Namespace
	oldErr, nextErr := c.renderUnderEitherHelm(ctx)
	if ctx.Err() != nil {
		return NotPreviewedFor(next.app.Key(), ctx.Err())
	}
	c.names = c.newRedactor()
	var outcome Outcome
	if oldErr == nil && nextErr == nil {
		outcome = c.describe(ctx)
	} else {
		outcome = c.judge(oldErr, nextErr)
	}
	// Without an old render, all children count.
	if oldErr != nil && nextErr == nil {
		all := diff.Renders{New: c.renders.New, NewAgain: c.renders.New, NewNamespace: c.renders.NewNamespace}
		c.children = childrenIn(diff.Compare(all, c.cluster.ClusterScoped))
	}
	outcome.App = next.app.Key()
	if nextErr == nil {
		outcome.Notes = append(outcome.Notes, c.lint()...)
		outcome.Placeholders = c.placeholders
	}
	for i, note := range outcome.Notes {
		outcome.Notes[i] = c.names.hideKeys(note)
	}
	for _, in := range next.inputs {
		outcome.Assumed = append(outcome.Assumed, fmt.Sprintf("Helm %s and Kubernetes %s", in.Options.HelmVersion, in.Options.KubeVersion))
	}
	return outcome
}

// The renders go new, old, new, old, so that a time stamp cannot agree within each side and differ between them. The sides
// take the rounds in opposite order, so that equal inputs still give two renders to compare.
const (
	firstRound = iota
	secondRound
	maskedRound
)

// renderUnderEitherHelm keeps the renders of Helm 4, unless only Helm 3 refuses the change, or only Helm 3 renders the chart at all.
func (c *comparison) renderUnderEitherHelm(ctx context.Context) (oldErr, nextErr error) {
	oldErr, nextErr = c.renderOnce(ctx)
	ownHelm := slices.ContainsFunc(c.next.sources, func(i int) bool { return !c.next.app.Sources()[i].UsesPlugin() })
	if !c.EitherHelm || c.Loader.HelmVersion != 0 || !ownHelm {
		return oldErr, nextErr
	}
	helm3 := *c
	helm3.old = c.old.underHelm3()
	helm3.next = c.next.underHelm3()
	oldErr3, nextErr3 := helm3.renderOnce(ctx)
	switch breaks4 := nextErr != nil && oldErr == nil; {
	case breaks4 && nextErr3 == nil:
		return nil, fmt.Errorf("under Helm 4, which Argo CD runs from 3.5 on: %w", nextErr)
	case breaks4:
	case nextErr3 != nil && oldErr3 == nil && c.old.app != nil:
		return nil, fmt.Errorf("under Helm 3, which Argo CD runs before 3.5 (set helm_version = 4 if yours is newer): %w", nextErr3)
	case nextErr != nil && nextErr3 == nil:
		*c = helm3
		return oldErr3, nil
	}
	return oldErr, nextErr
}

func (c *comparison) renderOnce(ctx context.Context) (oldErr, nextErr error) {
	nextErr = c.next.load(ctx, c.cluster, c.RemoteSchemas)
	if nextErr == nil {
		c.renders.New, c.findings, nextErr = c.renderSide(ctx, c.next, firstRound, checkedAndLinted)
	}
	oldErr = c.old.load(ctx, c.cluster, c.RemoteSchemas)
	how := manifestsOnly
	switch {
	case !c.sameCharts():
		how = checkedAndLinted
	// Only here does it matter whether the old side passes the checks.
	case nextErr != nil || c.old.app != nil && c.old.app.RenderError() != nil:
		how = checked
	}
	if oldErr == nil {
		c.renders.Old, c.oldFindings, oldErr = c.renderSide(ctx, c.old, secondRound, how)
	}
	return oldErr, nextErr
}

func (c *comparison) sameCharts() bool {
	return slices.EqualFunc(c.old.inputs, c.next.inputs, func(a, b *render.Input) bool { return a.Chart.Digest == b.Chart.Digest })
}

// judge words a comparison in which a side has failed.
func (c *comparison) judge(oldErr, nextErr error) Outcome {
	note := func(effect Effect, format string, args ...any) Outcome {
		return Outcome{Effect: effect, Notes: []string{fmt.Sprintf(format, args...)}}
	}
	// Where the old content is gone, Argo CD's status tells whether it rendered.
	renderedBefore := c.old.app != nil && (oldErr == nil || has(c.changes, BeforeUnknown) && c.old.app.Reconciled() && c.old.app.RenderError() == nil)
	switch {
	case nextErr != nil && c.unavailable(nextErr) && (oldErr != nil || !c.missingFromSameRepository(nextErr)):
		outcome := NotPreviewedFor(c.next.app.Key(), nextErr)
		outcome.Unchecked = c.Undecided == nil || !errors.Is(nextErr, c.Undecided)
		return outcome
	case nextErr != nil && oldErr != nil && !renderedBefore:
		outcome := note(NotPreviewed, "does not render here, with or without the change: %v", nextErr)
		// One that Argo CD cannot render either has nothing to lose, and may need several changes to be fixed.
		outcome.Unchecked = c.old.app != nil && c.old.app.Reconciled() && c.old.app.RenderError() == nil
		return outcome
	case nextErr != nil && !c.placeholders && has(c.changes, WriteOnly):
		outcome := note(NotPreviewed, "does not render with the live content in the place of a write-only input: %v", nextErr)
		outcome.Unchecked = renderedBefore && !slices.ContainsFunc(c.changes, func(c Change) bool { return c.Knowledge == WriteOnly && c.Before == nil })
		return outcome
	case nextErr != nil && c.placeholders:
		return note(NotPreviewed, "cannot be previewed until the apply. With placeholders for the unknown values it does not render: %v", nextErr)
	// A new Application may lack an object that the same apply publishes. One whose sources have loaded does not.
	case nextErr != nil && !renderedBefore && (!c.newMustRender || len(c.next.inputs) < len(c.next.sources)):
		return note(Changes, "does not render: %v", nextErr)
	case nextErr != nil:
		return note(Breaks, "does not render: %v", nextErr)
	case c.unavailable(oldErr):
		return note(NotPreviewed, "renders, but cannot be compared with what it is now: %v", oldErr)
	default:
		return note(Changes, "renders with the change, and does not without it")
	}
}

// unavailable reports whether err comes from what this run lacks, such as a login or a key, and not from the Application or its values.
func (c *comparison) unavailable(err error) bool {
	causes := []error{reposerver.ErrNotAChart, reposerver.ErrUnsupported, decrypt.ErrNoGitCryptKey, c.Undecided}
	return render.FailedStep(err) == render.Fetching || errors.As(err, new(unreadError)) || errors.As(err, new(*decrypt.KeyError)) ||
		errors.As(err, new(chart.UnreadSchemaError)) || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// missingFromSameRepository reports whether a repository that gave the old chart has answered that it lacks the new one.
func (c *comparison) missingFromSameRepository(err error) bool {
	if c.old.app == nil || render.FailedStep(err) != render.Fetching || !fetch.Missing(err) {
		return false
	}
	return slices.EqualFunc(c.old.app.Sources(), c.next.app.Sources(), func(a, b argocd.Source) bool { return a.RepoURL == b.RepoURL })
}

func (c *comparison) describe(ctx context.Context) Outcome {
	if err := c.renderAgain(ctx); err != nil {
		return NotPreviewedFor(c.next.app.Key(), fmt.Errorf("it rendered once, but not a second time: %w", err))
	}
	c.renders.Detailed = c.Disclosure != nil
	changes := diff.Compare(c.renders, c.cluster.ClusterScoped)
	outcome := Outcome{Objects: changes, Notes: c.syncNotes(changes)}
	if slices.ContainsFunc(changes, func(change diff.Change) bool { return change.Hook && isTrueChange(change) }) {
		c.hooksChanged.Store(c.next.app.Key(), true)
	}
	c.children = childrenIn(changes)
	c.names.hide(ctx, changes)
	if has(c.changes, BeforeUnknown) {
		outcome.Effect = NotPreviewed
		outcome.Notes = append(outcome.Notes, "renders, but what an earlier apply wrote cannot be compared with the content that it replaced")
	}
	if has(c.changes, WriteOnly) {
		outcome.Effect = NotPreviewed
		outcome.Notes = append(outcome.Notes, "reads a write-only input, which no plan holds and so is not rendered")
	}
	if slices.ContainsFunc(changes, isTrueChange) {
		outcome.Effect = Changes
	}
	return outcome
}

// syncNotes say which of the changes a sync will not bring about.
func (c *comparison) syncNotes(changes []diff.Change) (notes []string) {
	for _, change := range changes {
		if fields := change.Immutable(); len(fields) > 0 {
			notes = append(notes, fmt.Sprintf("will fail to sync, since the API server refuses to change %s of a %s. Delete that object, or undo the change",
				strings.Join(fields, ", "), change.Kind))
		}
	}
	app := c.next.app
	switch {
	case !app.Automated() || !slices.ContainsFunc(changes, isRemoval):
	case !app.Prunes():
		notes = append(notes, "does not prune by itself, so what is removed stays in the cluster")
	case !app.Spec.SyncPolicy.Automated.AllowEmpty && len(c.next.sources) == len(rendered(app)) && !diff.Deploys(c.renders.New):
		notes = append(notes, "renders no objects, and Argo CD does not sync that by itself without syncPolicy.automated.allowEmpty")
	}
	return slices.Compact(notes)
}

func isRemoval(c diff.Change) bool { return c.Action == diff.Removed }

func isTrueChange(c diff.Change) bool {
	return c.Action == diff.Added || c.Action == diff.Removed || len(c.Changed) > 0
}

// NotPreviewedFor is the outcome of an Application that cannot be previewed.
func NotPreviewedFor(app string, reason error) Outcome {
	return Outcome{
		App: app, Effect: NotPreviewed, Notes: []string{"cannot be previewed: " + reason.Error()},
		Unchecked: !errors.Is(reason, ErrNotKnownYet), unsupported: errors.Is(reason, reposerver.ErrNotAChart),
	}
}
