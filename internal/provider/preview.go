package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// The values of argocd.preview.
const (
	previewOff     = "off"
	previewWarn    = "warn"
	previewEnforce = "enforce"
)

// previews is what the previews of one run share. Terraform plans each resource again just before it applies
// it, with all values known. That second plan is the check before the write, and it uses this code too.
type previews struct {
	*preview.Previewer
	mode   string
	except preview.Exceptions
	scope  argocd.Scope

	watcher *verdict.Watcher

	mu sync.Mutex
	// planned holds the changes of this run, for the resources that take a ref. Terraform plans those after the object.
	planned map[kube.ID]preview.Change
}

func newPreviews(c *clients, mode string, except []string, charts fetch.Config, helmVersion chart.HelmVersion) *previews {
	// A downloader plugin would act with the runner's identity on an address that somebody else chose.
	charts.PluginsDir = ""
	pipeline := c.pipeline
	pipeline.Cluster = nil
	return &previews{
		Previewer: &preview.Previewer{
			Loader:  reposerver.Loader{Pipeline: pipeline, Fetcher: &reposerver.Fetcher{Client: fetch.New(charts)}, HelmVersion: helmVersion},
			Cluster: c.kube, RemoteSchemas: c.remoteSchemas, Undecided: errUnknown, EitherHelm: mode == previewEnforce,
		},
		mode: mode, except: except, scope: c.watcher.Scope, watcher: c.watcher, planned: map[kube.ID]preview.Change{},
	}
}

func (p *previews) on() bool { return p.mode == previewWarn || p.mode == previewEnforce }

// applications lists them once a run, when they are first needed.
func (p *previews) applications(ctx context.Context) *argocd.Survey {
	return p.watcher.Survey(ctx, time.Time{})
}

func (p *previews) plan(change preview.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.planned[change.ID] = change
}

// changesTo returns the changes to the objects in sources. One whose revision is
// not that in earlier, and that this run does not change, was written by another run.
func (p *previews) changesTo(ctx context.Context, sources, earlier []source.Source) []preview.Change {
	var changes []preview.Change
	for _, s := range sources {
		object := s.Object()
		if object == nil {
			continue
		}
		id := object.ID(p.scope.ValuesNamespace)
		if slices.ContainsFunc(changes, func(c preview.Change) bool { return c.ID == id }) {
			continue
		}
		p.mu.Lock()
		change, planned := p.planned[id]
		p.mu.Unlock()
		rewritten := slices.ContainsFunc(earlier, func(e source.Source) bool {
			return e.Object() != nil && e.Object().ID(p.scope.ValuesNamespace) == id && e.Object().Revision != object.Revision
		})
		if planned {
			changes = append(changes, change)
		} else if stillToCome := object.Revision == preview.Placeholder; rewritten || stillToCome {
			changes = append(changes, p.writtenElsewhere(ctx, id, stillToCome)...)
		}
	}
	return changes
}

// writtenElsewhere describes a write of an earlier run or, if that is still to come, of another provider block.
func (p *previews) writtenElsewhere(ctx context.Context, id kube.ID, stillToCome bool) []preview.Change {
	live, err := p.Cluster.Get(ctx, id)
	switch {
	case err != nil && stillToCome:
		return []preview.Change{{ID: id, Knowledge: preview.AfterUnknown}}
	case err != nil:
		return nil
	case stillToCome:
		return []preview.Change{{ID: id, Before: live, After: live, Knowledge: preview.AfterUnknown}}
	default:
		return []preview.Change{{ID: id, Before: live, After: live, Knowledge: preview.BeforeUnknown}}
	}
}

// objects previews changes that are delivered together. hint says what to do about an Application that breaks.
func (p *previews) objects(ctx context.Context, diags *diag.Diagnostics, subject, hint string, changes ...preview.Change) {
	survey := p.applications(ctx)
	for _, change := range changes {
		if err := survey.Missed(change.ID); err != nil {
			p.cannot(diags, subject, "", err)
		}
	}
	if report := p.Together(ctx, survey, changes); len(report.Outcomes) > 0 {
		p.report(diags, subject+" "+report.Summary(), report, hint)
	}
}

func (p *previews) report(diags *diag.Diagnostics, summary string, report preview.Report, hint string) {
	var stopping []string
	for _, o := range report.Outcomes {
		if o.Stops() {
			stopping = append(stopping, o.App)
		}
	}
	if report.Count(preview.Breaks) == 0 {
		hint = ""
	}
	p.enforce(diags, summary, report.Detail(), hint, stopping...)
}

// cannot reports a preview that failed as a whole. app is empty if it is not known whom that concerns.
func (p *previews) cannot(diags *diag.Diagnostics, subject, app string, err error) {
	// The apply plans each resource again, and then all is known.
	if errors.Is(err, preview.ErrNotKnownYet) || errors.Is(err, errUnknown) {
		diags.AddWarning(subject+" cannot be previewed", err.Error())
		return
	}
	p.enforce(diags, subject+" cannot be previewed", err.Error(), "", app)
}

// enforce gives an error if it is on and one of the Applications is not excepted, and otherwise a warning.
func (p *previews) enforce(diags *diag.Diagnostics, summary, detail, hint string, apps ...string) {
	apps = slices.DeleteFunc(apps, p.except.Match)
	if p.mode != previewEnforce || len(apps) == 0 {
		diags.AddWarning(summary, detail)
		return
	}
	diags.AddError(summary, strings.TrimSpace(fmt.Sprintf("%s\n\nWith preview = %q, nothing is written that may stop an Application from rendering, "+
		"or take its values. To let %s through, list it in preview_except. %s", detail, previewEnforce, cmp.Or(argocd.Abridge(apps), "an Application"), hint)))
}
