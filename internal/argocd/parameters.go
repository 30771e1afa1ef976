package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	pluginName       = "helmbridge"
	sourcesParameter = "valuesSources"
)

// parameter is an entry of an Application's plugin.parameters.
type parameter struct {
	Name   string            `json:"name"`
	String *string           `json:"string"`
	Array  []string          `json:"array"`
	Map    map[string]string `json:"map"`
}

// Parameters is what an Application's author can tell the plugin.
type Parameters struct {
	Sources                                   []source.Source
	ReleaseName, Namespace                    string
	SkipCRDs, SkipTests, SkipSchemaValidation bool
	AllowEmpty                                bool
	ExtraManifests                            []string
}

func decodeParameters(list []parameter) (Parameters, error) {
	var (
		p        Parameters
		manifest string
	)
	text := func(into *string) func(string) error {
		return func(s string) error { *into = s; return nil }
	}
	flag := func(name string, into *bool) func(string) error {
		return func(s string) (err error) {
			if *into, err = strconv.ParseBool(s); err != nil {
				return fmt.Errorf(`the parameter %s must be "true" or "false"`, name)
			}
			return nil
		}
	}
	setters := map[string]func(string) error{
		sourcesParameter: func(s string) (err error) {
			p.Sources, err = source.Parse(sourcesParameter, []byte(s))
			return err
		},
		"releaseName":          text(&p.ReleaseName),
		"namespace":            text(&p.Namespace),
		"skipCrds":             flag("skipCrds", &p.SkipCRDs),
		"skipTests":            flag("skipTests", &p.SkipTests),
		"skipSchemaValidation": flag("skipSchemaValidation", &p.SkipSchemaValidation),
		"allowEmpty":           flag("allowEmpty", &p.AllowEmpty),
		"extraManifests":       text(&manifest),
	}
	seen := map[string]bool{}
	for _, param := range list {
		var err error
		switch set, known := setters[param.Name]; {
		case !known:
			names := slices.Sorted(maps.Keys(setters))
			err = fmt.Errorf("unknown parameter %q. Did you mean %q? The parameters are %s", param.Name, values.Nearest(param.Name, names), strings.Join(names, ", "))
		case seen[param.Name]:
			err = fmt.Errorf("the parameter %s is given twice; keep one", param.Name)
		case param.Name == "extraManifests" && param.Array != nil && param.String == nil && param.Map == nil:
			p.ExtraManifests = param.Array
		case param.String == nil || param.Array != nil || param.Map != nil:
			err = fmt.Errorf("give the parameter %s as `string:`, and only so", param.Name)
		default:
			err = set(*param.String)
		}
		if err != nil {
			return Parameters{}, err
		}
		seen[param.Name] = true
	}
	if manifest != "" {
		p.ExtraManifests = []string{manifest}
	}
	return p, nil
}
