package appset

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// parameters are what a generator gives to the template for one Application. Without goTemplate they are flat, and all text.
type parameters = map[string]any

// functions are Argo CD's, but for slugify and those that read the clock, chance, the environment or the network.
func functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	all["normalize"] = normalize
	all["toYaml"] = func(v any) (string, error) {
		text, err := yaml.Marshal(v)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	all["fromYaml"] = func(text string) (values.Tree, error) {
		tree := values.Tree{}
		err := yaml.Unmarshal([]byte(text), &tree)
		return tree, err
	}
	all["fromYamlArray"] = func(text string) ([]any, error) {
		list := []any{}
		err := yaml.Unmarshal([]byte(text), &list)
		return list, err
	}
	return all
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// failedAction finds the part of an execution's error that comes from the template. What a function adds to it may quote a value.
var failedAction = regexp.MustCompile(`(?s)executing "[^"]*" (at <.*?>)(: map has no entry for key "\w+"$)?`)

func (e *evaluation) expand(text string, params parameters) (string, error) {
	if !strings.Contains(text, "{{") || len(params) == 0 {
		return text, nil
	}
	if !e.Spec.GoTemplate {
		return tag.ReplaceAllStringFunc(text, func(written string) string {
			if value, found := params[strings.TrimSpace(written[2:len(written)-2])].(string); found {
				return value
			}
			return written
		}), nil
	}
	parsed, err := e.parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if err := parsed.Execute(&out, params); err != nil {
		place := append(failedAction.FindStringSubmatch(err.Error()), "", "", "")
		return "", errors.New(strings.TrimSpace("the template fails " + place[1] + place[2]))
	}
	return out.String(), nil
}

var undefinedFunction = regexp.MustCompile(`function ("\w+") not defined`)

func (e *evaluation) parse(text string) (*template.Template, error) {
	if parsed := e.parsed[text]; parsed != nil {
		return parsed, nil
	}
	// Option panics on one that it does not know.
	known := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	if slices.ContainsFunc(e.Spec.GoTemplateOptions, func(option string) bool { return !slices.Contains(known, option) }) {
		return nil, unknown("an option in goTemplateOptions")
	}
	parsed, err := template.New("").Funcs(functions()).Option(e.Spec.GoTemplateOptions...).Parse(text)
	if err == nil {
		e.parsed[text] = parsed
		return parsed, nil
	}
	if function := undefinedFunction.FindStringSubmatch(err.Error()); function != nil {
		return nil, unknown("the template function " + function[1])
	}
	return nil, errors.New("a template is not valid Go template syntax")
}

// expandAll copies a tree with each key and each text expanded. As Argo CD does, it drops the keys that are null.
func (e *evaluation) expandAll(v any, params parameters) (_ any, err error) {
	switch v := v.(type) {
	case string:
		return e.expand(v, params)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = e.expandAll(item, params); err != nil {
				return nil, err
			}
		}
		return list, nil
	case values.Tree:
		tree := values.Tree{}
		for _, written := range slices.Sorted(maps.Keys(v)) {
			if v[written] == nil {
				continue
			}
			key, keyErr := e.expand(written, params)
			if tree[key], err = e.expandAll(v[written], params); keyErr != nil || err != nil {
				return nil, errors.Join(keyErr, err)
			}
		}
		return tree, nil
	default:
		return v, nil
	}
}

// flatten names each value by its path, with dots before keys and indexes alike.
func flatten(tree values.Tree) parameters {
	flat := parameters{}
	values.Map(tree, func(p values.Path, v any) any {
		flat[dotted(p)] = fmt.Sprint(v)
		return nil
	})
	return flat
}

func dotted(p values.Path) string {
	names := make([]string, len(p))
	for i, step := range p {
		if names[i] = step.Key; step.IsIndex {
			names[i] = fmt.Sprint(step.Index)
		}
	}
	return strings.Join(names, ".")
}
