// Package chart renders Helm charts byte for byte as `helm template` does.
//
// A template can loop for ever, exhaust memory or overflow the stack, and Helm
// offers no way to stop it, so every render runs in a worker process under
// Limits. A worker is this same program: main must call ServeWorker first.
//
// Result.Manifest, Result.Notes and Object.Manifest may hold secrets. Errors,
// warnings and object IDs are meant to be shown: they say where a fault is, and
// hold nothing that came from a secret value or from a lookup.
package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// DefaultKubeVersion is the Kubernetes release of the client-go in go.mod.
const DefaultKubeVersion = "v1.37.0"

// Limits bound one render. Zero fields mean 60 s, 2 GiB of memory and 100 MB of
// output. Time spent waiting for a free worker does not count.
type Limits struct {
	Timeout        time.Duration
	Memory, Output int64
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Timeout: cmp.Or(l.Timeout, 60*time.Second),
		Memory:  cmp.Or(l.Memory, 2<<30),
		Output:  cmp.Or(l.Output, 100e6),
	}
}

// Request is one run of `helm template`.
type Request struct {
	Chart *fetch.Chart
	// Name and Namespace are the release's. An empty Namespace means "default".
	Name, Namespace string
	// Values are merged already, with their nulls kept.
	Values values.Tree
	// Masked is Values with a placeholder for each secret string and number, or
	// nil if nothing is secret.
	Masked values.Tree
	// KubeVersion defaults to DefaultKubeVersion.
	KubeVersion string
	// APIVersions add to those built into Helm.
	APIVersions []string

	IncludeCRDs, SkipTests, IsUpgrade, SkipSchemaValidation bool

	// RemoteSchemas lets a schema's $ref name an http(s) URL. A file reference
	// only ever resolves inside the chart.
	RemoteSchemas bool
	// ShowOnly keeps the output of the templates that match these patterns.
	ShowOnly []string
	// ExtraManifests are Kubernetes objects in plain YAML, never templated. They
	// follow the chart's output, whatever ShowOnly says.
	ExtraManifests []string
	// Lookup serves the template function of that name; nil finds nothing. An
	// empty name asks for a list, and nil, nil means not found. It must return
	// when ctx ends, and is asked each question once.
	Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)
	// Lint warns of keys that the chart does not know, and of fields that differ
	// between two renders.
	Lint bool
	// SourceOf names the source that set a key, for warnings. It may be nil.
	SourceOf func(values.Path) string
	// SkipIDs leaves every Object.ID empty. That saves the second render which
	// it can take to show that an ID holds no secret.
	SkipIDs bool
	Limits  Limits
}

// Object is one document of the output that holds more than comments.
type Object struct {
	// ID is group/kind/namespace/name, with "core" for the empty group and the
	// namespace as the document states it. A part that depends on a secret reads
	// "(hidden)". Repeats end in #2, #3 and so on; a generateName starts at #1.
	ID string
	// Manifest is the document as it stands in Result.Manifest, without "---".
	Manifest string
}

// Result is a complete render.
type Result struct {
	// Manifest is the standard output of `helm template`, then ExtraManifests.
	Manifest string
	// Objects are in the order of Manifest.
	Objects  []Object
	Notes    string
	Warnings []string
}

// Renderer runs renders in worker processes, which it reuses. It is safe for
// concurrent use.
type Renderer struct{ pool *pool }

// NewRenderer returns a Renderer. It starts no process.
func NewRenderer() *Renderer { return &Renderer{pool: newPool()} }

// Warm starts a worker in the background unless there is one, so that its
// start-up overlaps whatever the caller does before Render.
func (r *Renderer) Warm() { r.pool.warm() }

// Close ends every worker and waits for it. Renders in progress fail, as do later ones.
func (r *Renderer) Close() { r.pool.close() }

// Render renders req.Chart. It returns a whole result or an error that names the chart.
func (r *Renderer) Render(ctx context.Context, req Request) (*Result, error) {
	if req.Chart == nil {
		return nil, errors.New("there is no chart to render")
	}
	req.Namespace = cmp.Or(req.Namespace, "default")
	req.KubeVersion = cmp.Or(req.KubeVersion, DefaultKubeVersion)
	req.Limits = req.Limits.withDefaults()
	c := &call{Request: req, pool: r.pool, host: &host{lookup: req.Lookup}}
	result, err := c.result(ctx)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", req.Chart.Name, err)
	}
	return result, nil
}

// call is one Render. It may take several jobs, each with limits of its own.
type call struct {
	Request
	pool *pool
	host *host
}

func (c *call) result(ctx context.Context) (*Result, error) {
	first := c.job()
	first.Lint = c.Lint
	out, err := c.pool.run(ctx, first, c.host)
	if err != nil {
		return nil, err
	}
	if out.Fault != nil {
		err := c.explain(ctx, out.Fault)
		// A misspelt key or a list with holes is often why a template fails.
		for _, warning := range c.warnings(out.Findings) {
			err = fmt.Errorf("%w\nNote: %s", err, warning)
		}
		return nil, err
	}
	result := &Result{Manifest: out.manifest, Notes: out.Notes, Warnings: c.warnings(out.Findings)}
	ids, err := c.objectIDs(ctx, out)
	if err != nil {
		return nil, err
	}
	for i, doc := range out.Objects {
		result.Objects = append(result.Objects, Object{ID: ids[i], Manifest: doc.in(out.manifest)})
	}
	if c.Lint {
		unstable, err := c.unstableFields(ctx, out, ids)
		if err != nil {
			return nil, err
		}
		result.Warnings = append(result.Warnings, unstable...)
	}
	for i, warning := range result.Warnings {
		result.Warnings[i] = fmt.Sprintf("chart %s: %s", c.Chart.Name, warning)
	}
	if c.SkipIDs {
		for i := range result.Objects {
			result.Objects[i].ID = ""
		}
	}
	return result, nil
}

func (c *call) job() *job {
	return &job{
		files: c.Chart.Files, Name: c.Name, Namespace: c.Namespace, Values: c.Values,
		KubeVersion: c.KubeVersion, APIVersions: c.APIVersions,
		IncludeCRDs: c.IncludeCRDs, SkipTests: c.SkipTests, IsUpgrade: c.IsUpgrade,
		SkipSchemaValidation: c.SkipSchemaValidation, RemoteSchemas: c.RemoteSchemas,
		ShowOnly: c.ShowOnly, ExtraManifests: c.ExtraManifests,
		Lookup: c.Lookup != nil, Identify: c.Lint || !c.SkipIDs, Limits: c.Limits,
	}
}

// sensitive reports whether anything secret has reached the templates.
func (c *call) sensitive() bool { return c.Masked != nil || len(c.host.found) > 0 }

// plainValues are the values without their secrets.
func (c *call) plainValues() values.Tree {
	if c.Masked != nil {
		return c.Masked
	}
	return c.Values
}

// renderMasked renders with nothing secret, so that all of its outcome can be shown.
func (c *call) renderMasked(ctx context.Context) (*outcome, error) {
	j := c.job()
	j.Values = c.plainValues()
	// Placeholders would fail the patterns that the real values have passed.
	j.Lookup, j.SkipSchemaValidation = false, true
	return c.pool.run(ctx, j, &host{})
}

func (c *call) warnings(findings []finding) []string {
	for _, p := range values.Inexact(c.Values) {
		findings = append(findings, finding{p, "loses digits, because Helm gives numbers to templates as floating point; quote it to keep them"})
	}
	var warnings []string
	for _, f := range findings {
		text := f.Text
		if len(f.Path) > 0 {
			key := f.Path.String()
			if c.SourceOf != nil {
				if source := c.SourceOf(f.Path); source != "" {
					key += " (set by " + source + ")"
				}
			}
			text = key + " " + text
		}
		warnings = append(warnings, text)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
