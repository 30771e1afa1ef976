package application

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Definition reads a live Application back, so that a configuration can be generated from it.
// The error says why no Definition gives this Application.
func (l *Live) Definition() (Definition, error) {
	spec, err := l.typedSpec()
	switch {
	case err != nil:
		return Definition{}, err
	case spec.SourceHydrator != nil:
		return Definition{}, errors.New("it has a sourceHydrator")
	case len(spec.Sources) > 0 || spec.Source == nil:
		return Definition{}, errors.New("it has sources, and this resource holds a single source")
	case spec.Source.Chart != "" && spec.Source.Path != "":
		return Definition{}, errors.New("its source has both chart and path")
	case spec.Source.Chart == "" && spec.Source.Path == "":
		return Definition{}, errors.New("its source has neither chart nor path")
	case spec.Source.Chart != "" && strings.HasPrefix(spec.Source.RepoURL, "oci://"):
		return Definition{}, errors.New(`its source has chart beside an oci:// repoURL, where Argo CD ignores it; write path: "." in its place`)
	}
	src := spec.Source
	d := Definition{
		Project: spec.Project, Destination: Destination(spec.Destination),
		Repository: src.RepoURL, Chart: src.Chart, Path: src.Path, Version: src.TargetRevision,
	}
	if d.Chart != "" && !strings.Contains(d.Repository, "://") {
		d.Repository = "oci://" + d.Repository
	}
	if src.Plugin != nil {
		err = d.readPlugin(l, *src.Plugin)
	} else {
		err = d.readHelm(l, cmp.Or(src.Helm, &argocd.Helm{}))
	}
	d.Extra = l.beyondArguments()
	return d, err
}

func (d *Definition) readPlugin(l *Live, plugin argocd.Plugin) (err error) {
	if plugin.Name != argocd.PluginName {
		return fmt.Errorf("its plugin is %q, not %s", plugin.Name, argocd.PluginName)
	}
	if slices.ContainsFunc(plugin.Env, func(e argocd.EnvEntry) bool { return e.Name == argocd.SourcesVariable }) {
		return fmt.Errorf("it lists its sources in %s, and this resource writes the parameter %s", argocd.SourcesVariable, argocd.SourcesParameter)
	}
	d.Options, err = l.pluginOptions()
	if err == nil && (d.AllowEmpty || d.Namespace != "") {
		return errors.New("it sets the parameter allowEmpty or namespace, for which this resource has no argument")
	}
	return err
}

func (d *Definition) readHelm(l *Live, helm *argocd.Helm) error {
	d.Native = true
	d.ReleaseName = helm.ReleaseName
	d.KubeVersion = helm.KubeVersion
	d.APIVersions = helm.APIVersions
	d.SkipCRDs = helm.SkipCRDs
	d.SkipTests = helm.SkipTests
	d.SkipSchemaValidation = helm.SkipSchemaValidation
	text, err := l.helmValues()
	if err == nil && string(text) != emptyValues {
		d.Sources = []source.Source{{Kind: &source.Inline{Text: string(text)}, KeepCiphertext: decrypt.Detect(text) != decrypt.FormatNone}}
	}
	return err
}

// beyondArguments is the part of the spec that only the argument spec can hold.
func (l *Live) beyondArguments() values.Tree {
	extra := l.canonicalSpec()
	for _, field := range slices.Concat(argumentFields, []string{
		"project", "destination", "source.repoURL", "source.chart", "source.path",
		"source.plugin.name", "source.plugin.parameters", "source.helm.values",
	}) {
		unstructured.RemoveNestedField(extra, strings.Split(field, ".")...)
	}
	for _, field := range []string{"source.plugin.env", "source.plugin", "source.helm", "source"} {
		tree, _ := valueAt(extra, field).(values.Tree)
		list, _ := valueAt(extra, field).([]any)
		if len(tree)+len(list) == 0 {
			unstructured.RemoveNestedField(extra, strings.Split(field, ".")...)
		}
	}
	return extra
}

func (l *Live) typedSpec() (spec argocd.Spec, err error) {
	text, err := json.Marshal(l.Spec)
	if err == nil && json.Unmarshal(text, &spec) != nil {
		err = errors.New("its spec has a field of the wrong type")
	}
	return spec, err
}

// pluginOptions decodes the live parameters of a source that has a plugin.
func (l *Live) pluginOptions() (render.Options, error) {
	spec, err := l.typedSpec()
	if err != nil {
		return render.Options{}, err
	}
	return argocd.DecodeParameters(spec.Source.Plugin.Parameters)
}

// helmValues returns the live values of Argo CD's own Helm source, as we would write them.
func (l *Live) helmValues() ([]byte, error) {
	if object, ok := valueAt(l.Spec, "source.helm.valuesObject").(values.Tree); ok {
		return values.Encode(object)
	}
	text, _ := valueAt(l.Spec, "source.helm.values").(string)
	tree, err := values.Parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("its helm.values: %w", err)
	}
	return values.Encode(tree)
}
