package reposerver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/setflag"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// loadForHelm loads Argo CD's own Helm source.
func (s *appSource) loadForHelm(ctx context.Context, fetched *fetch.Chart) (*render.Input, error) {
	s.Helm = cmp.Or(s.Helm, &argocd.Helm{})
	if !slices.Contains([]string{"", "v3", "v4"}, s.Helm.Version) {
		return nil, fmt.Errorf("Argo CD does not support the helm.version %q", s.Helm.Version) //nolint:staticcheck // It starts with a name.
	}
	in := &render.Input{Chart: fetched, Values: &source.Result{}, Options: render.Options{
		ForArgoCD: true, CheckObjects: true, AllowEmpty: true,
		Options: chart.Options{
			// helm.version selects nothing: each Argo CD ships one Helm.
			HelmVersion:          s.HelmVersion.OrArgoCDs(),
			ReleaseName:          cmp.Or(s.Helm.ReleaseName, s.app.Name),
			Namespace:            cmp.Or(s.Helm.Namespace, s.app.Spec.Destination.Namespace),
			APIVersions:          s.Helm.APIVersions,
			SkipCRDs:             s.Helm.SkipCRDs,
			SkipTests:            s.Helm.SkipTests,
			SkipSchemaValidation: s.Helm.SkipSchemaValidation,
		},
	}}
	UseCluster(in, s.Helm.KubeVersion, nil)
	if err := s.mergeValues(ctx, in); err != nil {
		return nil, &render.Error{Step: cmp.Or(render.FailedStep(err), render.Resolving), Err: err}
	}
	return in, nil
}

// mergeValues follows Helm's order: valueFiles, then valuesObject or else values, then parameters and fileParameters.
func (s *appSource) mergeValues(ctx context.Context, in *render.Input) error {
	layers, err := s.valueFiles(ctx)
	if err != nil {
		return err
	}
	if hasObject(s.Helm) {
		layers = append(layers, s.inlineLayer("valuesObject", s.Helm.ValuesObject))
	} else {
		layers = append(layers, s.inlineLayer("values", []byte(s.Helm.Values)))
	}
	parse := values.Parse
	if in.Options.HelmVersion == chart.Helm3 {
		parse = values.ParseFirst
	}
	for _, l := range layers {
		tree, err := parse(l.text)
		if err != nil {
			return fmt.Errorf("%s: %w", l.origin.Name, err)
		}
		in.Values.Add(l.origin, tree)
		in.Values.Secret = in.Values.Secret || l.origin.Secret
	}
	flags, err := s.flags(ctx)
	if err != nil {
		return err
	}
	in.Values.Secret = in.Values.Secret || slices.ContainsFunc(flags, func(f setflag.Flag) bool { return f.Origin.Secret })
	in.Integers, err = setflag.Apply(&in.Values.Stack, flags)
	return err
}

// layer is the text of one values file.
type layer struct {
	origin *values.Origin
	text   []byte
}

func (s *appSource) inlineLayer(field string, text []byte) layer {
	return layer{&values.Origin{Name: "helm." + field, Location: s.location(values.Key("helm"), values.Key(field))}, text}
}

func (s *appSource) flags(ctx context.Context) ([]setflag.Flag, error) {
	var flags []setflag.Flag
	for i, p := range s.Helm.Parameters {
		origin := &values.Origin{Name: fmt.Sprintf("helm.parameters[%d]", i)}
		flag := setflag.Flag{Kind: setflag.Set, Name: p.Name, Value: escapeCommas(s.expand(p.Value)), Origin: origin}
		if p.ForceString {
			flag.Kind = setflag.SetString
		}
		flags = append(flags, flag)
	}
	for i, p := range s.Helm.FileParameters {
		position := fmt.Sprintf("helm.fileParameters[%d]", i)
		f, err := s.locate(ctx, p.Path)
		var content []byte
		if err == nil {
			content, err = s.read(ctx, f)
		}
		// A file that is skipped still replaces the value.
		if err != nil && !s.skipsUnread() {
			return nil, fmt.Errorf("%s: %w", position, err)
		}
		origin := &values.Origin{Name: position + ": " + f.String(), Secret: f.encrypted}
		flags = append(flags, setflag.Flag{Kind: setflag.SetFile, Name: p.Name, Value: string(content), Origin: origin})
	}
	return flags, nil
}

// escapeCommas keeps a value in one piece unless it is a list in braces, as Argo CD does.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

func (s *appSource) variables() map[string]string {
	return argocd.BuildVariables(s.app, s.Source, s.Scope.Namespace, s.repo.revision)
}

func (s *appSource) expand(text string) string { return argocd.Expand(text, s.variables()) }
