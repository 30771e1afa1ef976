package appset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"dario.cat/mergo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// row is the parameters of one Application, or why its file gives none.
type row struct {
	Origin
	params parameters
	err    error
}

// rows runs a generator. An error that one file causes is in a row.
func (e *evaluation) rows(g Generator) (rows []row, err error) {
	switch {
	case g.Git != nil:
		rows, err = e.fileRows(*g.Git)
	case g.List != nil:
		rows, err = e.listRows(*g.List)
	case g.Matrix != nil:
		rows, err = e.matrixRows(g.Matrix.Generators)
	default:
		err = unknown("a generator other than git.files, list or a matrix of the two")
	}
	if err != nil || g.Selector == nil {
		return rows, err
	}
	return slices.DeleteFunc(rows, func(r row) bool { return r.err == nil && !selects(g.Selector, flatten(r.params)) }), e.checkSelector(g.Selector)
}

func (e *evaluation) fileRows(git Git) ([]row, error) {
	files, served := e.Repositories[git.Address()]
	switch {
	case !served || len(git.Directories) > 0:
		return nil, unknown("a Git generator over directories, a fixed commit or another repository")
	case slices.ContainsFunc(git.Files, PathPattern.ambiguous):
		return nil, unknown("a path whose meaning depends on the controller's setting for globs")
	case files == nil:
		return nil, errors.New("an object that it reads is missing or not granted")
	}
	var rows []row
	for _, key := range slices.Sorted(maps.Keys(files)) {
		if !git.selects(key) {
			continue
		}
		origin := Origin{Address: git.Address(), Key: key}
		items, err := parseFile(files[key])
		if err != nil {
			rows = append(rows, row{Origin: origin, err: err})
		}
		for _, item := range items {
			params, err := e.fileParameters(git, key, item)
			rows = append(rows, row{origin, params, err})
		}
	}
	return rows, nil
}

// ambiguous reports whether Git's pathspecs and Argo CD's optional newer globs could select different keys.
func (p PathPattern) ambiguous() bool {
	return p.Path == "." || strings.ContainsAny(strings.TrimPrefix(p.Path, "./"), "/{:")
}

func (g Git) selects(key string) bool {
	matches := func(exclude bool) bool {
		return slices.ContainsFunc(g.Files, func(p PathPattern) bool {
			matched, _ := path.Match(strings.ReplaceAll(p.Glob(), "[!", "[^"), key)
			return matched && p.Exclude == exclude
		})
	}
	return matches(false) && !matches(true)
}

// parseFile reads one map, which an empty file is too, or a list of them.
func parseFile(content []byte) ([]values.Tree, error) {
	var one values.Tree
	if yaml.Unmarshal(content, &one) == nil {
		return []values.Tree{one}, nil
	}
	var many []values.Tree
	if yaml.Unmarshal(content, &many) != nil {
		return nil, errors.New("it is not a map or a list of maps in YAML or JSON")
	}
	return many, nil
}

// fileParameters adds the file's path and the generator's values to an item. All keys lie at the top of their repository.
func (e *evaluation) fileParameters(git Git, key string, item values.Tree) (parameters, error) {
	place := values.Tree{"basename": ".", "basenameNormalized": "", "filename": key, "filenameNormalized": normalize(key)}
	params := parameters{}
	if e.Spec.GoTemplate {
		maps.Copy(params, item)
		place["path"], place["segments"] = ".", []string{"."}
		if git.PathParamPrefix != "" {
			place = values.Tree{"path": place}
		}
		params[cmp.Or(git.PathParamPrefix, "path")] = place
	} else {
		params = flatten(item)
		name := strings.TrimPrefix(git.PathParamPrefix+".path", ".")
		maps.Copy(params, flatten(values.Tree{name: place, name + "[0]": "."}))
		params[name] = "."
	}
	expanded := map[string]string{}
	for name, text := range git.Values {
		var err error
		if expanded[name], err = e.expand(text, params); err != nil {
			return nil, err
		}
	}
	for name, text := range expanded {
		if e.Spec.GoTemplate {
			params["values"] = expanded
		} else {
			params["values."+name] = text
		}
	}
	return params, nil
}

func (e *evaluation) listRows(list List) ([]row, error) {
	var rows []row
	for _, element := range list.Elements {
		if !e.Spec.GoTemplate {
			if !isFlatText(element) {
				return nil, errors.New("without goTemplate, the elements of a list may hold only text")
			}
			element = flatten(element)
		}
		rows = append(rows, row{params: element})
	}
	var further []values.Tree
	if yaml.Unmarshal([]byte(list.ElementsYAML), &further) != nil {
		return nil, errors.New("elementsYaml does not give a list of maps")
	}
	for _, element := range further {
		rows = append(rows, row{params: element})
	}
	return rows, nil
}

func isFlatText(element values.Tree) bool {
	flat := true
	values.Map(element, func(p values.Path, v any) any {
		_, isText := v.(string)
		flat = flat && isText && (len(p) == 1 || len(p) == 2 && p[0].Key == "values")
		return nil
	})
	return flat
}

func (e *evaluation) matrixRows(pair []Generator) ([]row, error) {
	if len(pair) != 2 || (pair[0].List == nil && pair[1].List == nil) || pair[0].Matrix != nil || pair[1].Matrix != nil {
		return nil, unknown("a matrix of anything but git.files and list")
	}
	outer, err := e.rows(pair[0])
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, first := range outer {
		var inner []row
		if first.err == nil {
			inner, first.err = e.innerRows(pair[1], first.params)
		}
		if first.err != nil {
			rows = append(rows, first)
		}
		for _, second := range inner {
			params, err := e.combine(first.params, second.params)
			rows = append(rows, row{cmp.Or(first.Origin, second.Origin), params, cmp.Or(second.err, err)})
		}
	}
	return rows, nil
}

// innerRows runs the second generator of a matrix, whose texts are templates over the parameters of the first.
func (e *evaluation) innerRows(written Generator, params parameters) ([]row, error) {
	// Versions of Argo CD differ in which generator's parameters those values see.
	if written.Git != nil && tag.MatchString(fmt.Sprint(written.Git.Values)) {
		return nil, unknown("templates in the values of the second generator of a matrix")
	}
	tree := decodeTree(written.written)
	delete(tree, "selector")
	expanded, err := e.expandAll(tree, params)
	if err != nil {
		return nil, err
	}
	var g Generator
	text, _ := json.Marshal(expanded)
	_ = g.UnmarshalJSON(text)
	g.Selector = written.Selector
	return e.rows(g)
}

func (e *evaluation) combine(first, second parameters) (parameters, error) {
	params := parameters{}
	if e.Spec.GoTemplate {
		if mergo.Merge(&params, second, mergo.WithOverride) != nil || mergo.Merge(&params, first, mergo.WithOverride) != nil {
			return nil, errors.New("the parameters of the two generators of the matrix cannot be merged")
		}
		return params, nil
	}
	params = flatten(first)
	for name, value := range flatten(second) {
		if other, found := params[name]; found && other != value {
			return nil, errors.New("the two generators of the matrix give one parameter different values")
		}
		params[name] = value
	}
	return params, nil
}

// selects is not Kubernetes' own matching, which refuses a value that could not be a label's.
func selects(selector *metav1.LabelSelector, flat parameters) bool {
	for name, want := range selector.MatchLabels {
		if flat[name] != want {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
		value, matches := flat[r.Key].(string)
		if r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn {
			matches = matches && slices.Contains(r.Values, value)
		}
		return matches == (r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist)
	})
}

func (e *evaluation) checkSelector(selector *metav1.LabelSelector) error {
	// Whether a selector sees a Git generator's values depends on the version of Argo CD.
	if e.Spec.GoTemplate && slices.ContainsFunc(selectedNames(selector), func(name string) bool { return strings.HasPrefix(name, "values.") }) {
		return unknown("a selector on values with goTemplate")
	}
	return nil
}

func selectedNames(selector *metav1.LabelSelector) []string {
	names := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, r := range selector.MatchExpressions {
		names = append(names, r.Key)
	}
	return names
}
