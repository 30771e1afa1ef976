package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/lint"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// maxKept bounds the bytes of the renders that a run keeps for later previews.
const maxKept = 64 << 20

// side is an Application before or after a change.
type side struct {
	app *argocd.Application
	// sources are the indexes of those to render, and inputs what load makes of them.
	sources []int
	loader  reposerver.Loader
	inputs  []*render.Input
}

func (s *side) load(ctx context.Context, cluster *kube.Capabilities, remoteSchemas bool) error {
	for _, index := range s.sources {
		in, err := s.loader.Load(ctx, s.app, index)
		if err != nil {
			return s.locate(index, err)
		}
		reposerver.UseCluster(in, cluster.Version, cluster.APIVersions)
		in.Options.RemoteSchemas = remoteSchemas
		in.Options.HideValues = true
		in.Chart = withQuickKeys(in.Chart)
		s.inputs = append(s.inputs, in)
	}
	return nil
}

func (s *side) underHelm3() *side {
	other := &side{app: s.app, sources: s.sources, loader: s.loader}
	other.loader.HelmVersion = chart.Helm3
	return other
}

// locate says which source an error is about, if the Application has several.
func (s *side) locate(index int, err error) error {
	if len(s.app.Sources()) == 1 {
		return err
	}
	return fmt.Errorf("%s: %w", s.app.Spec.SourcePath(index), err)
}

// rendering is the output of one source.
type rendering struct {
	documents []string
	findings  []lint.Finding
}

// renderKey is equal for renders with the same inputs. Those of another round are made anew, to show what is generated.
type renderKey struct {
	inputs [sha256.Size]byte
	round  int
}

// checkLevel is how much is looked at beside the manifests.
type checkLevel int

const (
	manifestsOnly checkLevel = iota
	// checked also holds the values against the schema, and the output against what Argo CD can read.
	checked
	checkedAndLinted
)

// renderSide returns the documents of all sources, and each source's findings.
func (p *Previewer) renderSide(ctx context.Context, s *side, round int, how checkLevel) (documents []string, findings [][]lint.Finding, err error) {
	for i, in := range s.inputs {
		out, err := p.render(ctx, *in, round, how)
		if err != nil {
			return nil, nil, s.locate(s.sources[i], err)
		}
		documents = append(documents, out.documents...)
		findings = append(findings, out.findings)
	}
	return documents, findings, nil
}

func (p *Previewer) render(ctx context.Context, in render.Input, round int, how checkLevel) (*rendering, error) {
	in.Options.CheckObjects = how >= checked
	in.Options.SkipSchemaValidation = in.Options.SkipSchemaValidation || how < checked
	in.Options.LintKeys = how == checkedAndLinted
	inputs, err := json.Marshal([]any{in.Chart.Digest, in.Options.Options, in.Options.AllowEmpty, how, in.Values.Secret, in.Values.Tree(), in.Integers})
	if err != nil {
		return nil, err
	}
	key := renderKey{sha256.Sum256(inputs), round}
	return p.renders.Do(key, func() (*rendering, error) {
		result, err := p.Loader.Pipeline.Render(ctx, &in)
		if errors.Is(err, chart.ErrWithheld) {
			err = cmp.Or(p.plainFault(ctx, in), err)
		}
		if err != nil {
			return nil, err
		}
		if p.kept.Add(int64(len(result.Manifest))) > maxKept {
			p.renders.Forget(key)
		}
		out := &rendering{findings: result.Findings}
		for _, o := range result.Objects {
			out.documents = append(out.documents, o.Manifest)
		}
		return out, nil
	})
}

// plainFault repeats a render that only fails with its true values, to get the chart's message. It gives nil if one of them is sensitive.
func (p *Previewer) plainFault(ctx context.Context, in render.Input) error {
	if p.Disclosure != nil && p.Disclosure.Sensitive.holds("", in.Values.Tree()) {
		return nil
	}
	in.Options.HideValues = false
	// Argo CD and Helm rewrite helm.parameters, so a sensitive one may have gone unrecognised.
	in.Options.ChartWordsOnly = p.Disclosure == nil || slices.ContainsFunc(in.Values.Entries(), func(e values.Entry) bool { return isParameter(e.Origin) })
	_, err := p.Loader.Pipeline.Render(ctx, &in)
	return err
}
