package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Names that an Application's author writes.
const (
	PluginName       = "helmbridge"
	SourcesParameter = "valuesSources"
	PatchesParameter = "patches"
)

// Parameter is an entry of an Application's plugin.parameters.
type Parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// The parameters that need more than the name of their field.
const (
	helmVersionParameter = "helmVersion"
	manifestsParameter   = "extraManifests"
	apiVersionsParameter = "apiVersions"
)

func textParameters(o *render.Options) map[string]*string {
	return map[string]*string{"releaseName": &o.ReleaseName, "namespace": &o.Namespace, "kubeVersion": &o.KubeVersion}
}

func flagParameters(o *render.Options) map[string]*bool {
	return map[string]*bool{"skipCrds": &o.SkipCRDs, "skipTests": &o.SkipTests, "skipSchemaValidation": &o.SkipSchemaValidation, "allowEmpty": &o.AllowEmpty}
}

var parameterNames = sets.List(sets.KeySet(textParameters(&render.Options{})).Union(sets.KeySet(flagParameters(&render.Options{}))).
	Insert(SourcesParameter, PatchesParameter, helmVersionParameter, manifestsParameter, apiVersionsParameter))

// helmFields says how to write the fields of Argo CD's own Helm source that have no parameter of the same name.
var helmFields = map[string]string{
	"valueFiles":              " Write each as {file: PATH} in valuesSources.",
	"values":                  " Write them as {inline: …} in valuesSources.",
	"valuesObject":            " Write them as {inline: …} in valuesSources.",
	"parameters":              " Write each as {inline: VALUE, under: NAME} in valuesSources, or with targetPath for a string.",
	"fileParameters":          " Write each as {file: PATH, targetPath: NAME} in valuesSources.",
	"ignoreMissingValueFiles": " Write optional: true in each entry of valuesSources.",
	"passCredentials":         " The operator sets it in the sidecar's repositories file.",
	"version":                 " Write helmVersion.",
}

// DecodeParameters reads what an Application's author tells the plugin.
func DecodeParameters(list []Parameter) (render.Options, error) {
	var options render.Options
	seen := map[string]bool{}
	for _, p := range list {
		if !slices.Contains(parameterNames, p.Name) {
			return render.Options{}, fmt.Errorf("unknown parameter %q.%s The parameters are %s",
				p.Name, cmp.Or(helmFields[p.Name], values.DidYouMean(p.Name, parameterNames)), strings.Join(parameterNames, ", "))
		}
		if seen[p.Name] {
			return render.Options{}, fmt.Errorf("the parameter %s is given twice; keep one", p.Name)
		}
		seen[p.Name] = true
		if err := p.set(&options); err != nil {
			return render.Options{}, err
		}
	}
	return options, nil
}

func (p Parameter) set(o *render.Options) (err error) {
	onlyArray := p.Array != nil && p.String == nil && p.Map == nil
	switch text := *cmp.Or(p.String, new(string)); {
	case p.Name == manifestsParameter && onlyArray:
		o.ExtraManifests = p.Array
	case p.Name == apiVersionsParameter && onlyArray:
		o.APIVersions = p.Array
	case p.String == nil || p.Array != nil || p.Map != nil:
		return fmt.Errorf("give the parameter %s as `string:`, and only so", p.Name)
	case p.Name == manifestsParameter && text != "":
		o.ExtraManifests = []string{text}
	case p.Name == apiVersionsParameter && text != "":
		o.APIVersions = SplitList(text)
	case p.Name == SourcesParameter:
		o.Sources, err = source.Parse(p.Name, []byte(text))
	case p.Name == PatchesParameter:
		o.Patches, err = patch.Parse(p.Name, []byte(text))
	case p.Name == helmVersionParameter:
		// Argo CD's own Helm source writes it as v3.
		if o.HelmVersion, err = chart.ParseHelmVersion(strings.TrimPrefix(text, "v")); err != nil {
			return fmt.Errorf("the parameter %s: %w", p.Name, err)
		}
	case flagParameters(o)[p.Name] != nil:
		if *flagParameters(o)[p.Name], err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf(`the parameter %s must be "true" or "false"`, p.Name)
		}
	case textParameters(o)[p.Name] != nil:
		*textParameters(o)[p.Name] = text
	}
	return err
}

// EncodeParameters writes only the options that are set, since an older sidecar refuses a name that it does not know.
// Strings come before arrays, each by name; another order would be drift in Applications that exist.
func EncodeParameters(o render.Options) (list []Parameter, err error) {
	sources, sourcesErr := source.Encode(o.Sources)
	patches, patchesErr := patch.Encode(o.Patches)
	texts := textParameters(&o)
	flags := flagParameters(&o)
	for _, name := range parameterNames {
		text := *cmp.Or(texts[name], new(string))
		switch flag := flags[name]; {
		case flag != nil && *flag:
			text = "true"
		case name == SourcesParameter:
			text = string(sources)
		case name == PatchesParameter && len(o.Patches) > 0:
			text = string(patches)
		case name == helmVersionParameter && o.HelmVersion != 0:
			text = o.HelmVersion.String()
		}
		if text != "" {
			list = append(list, Parameter{Name: name, String: &text})
		}
	}
	arrays := []Parameter{{Name: apiVersionsParameter, Array: o.APIVersions}, {Name: manifestsParameter, Array: o.ExtraManifests}}
	return append(list, slices.DeleteFunc(arrays, func(p Parameter) bool { return len(p.Array) == 0 })...), cmp.Or(sourcesErr, patchesErr)
}
