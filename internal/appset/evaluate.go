package appset

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Input is an ApplicationSet and what it reads.
type Input struct {
	Spec Spec
	// Repositories holds the files at each Git.Address that is known. They are nil where the controller cannot read it.
	Repositories map[string]map[string][]byte
}

// unknown is the error for a part of an ApplicationSet that we cannot evaluate, but Argo CD may.
type unknown string

func (u unknown) Error() string { return string(u) }

type evaluation struct {
	Input
	// parsed holds the Go templates by their text.
	parsed map[string]*template.Template
}

// Evaluate runs the generators and the template.
func Evaluate(in Input) Result {
	e := &evaluation{in, map[string]*template.Template{}}
	result := Result{Unknown: map[int]string{}}
	for i, g := range in.Spec.Generators {
		if entries, err := e.entries(i, g); err != nil {
			result.Unknown[i] = err.Error()
		} else {
			result.Entries = append(result.Entries, entries...)
		}
	}
	return result
}

// entries fails only with an unknown.
func (e *evaluation) entries(index int, g Generator) ([]Entry, error) {
	rows, err := e.rows(g)
	if err != nil {
		rows = []row{{err: err}}
	}
	unexpanded := withDefaults(decodeTree(g.template()), decodeTree(e.Spec.Template))
	entries := make([]Entry, len(rows))
	for i, r := range rows {
		if r.err == nil {
			entries[i], r.err = e.application(unexpanded, r.params)
		}
		if part, isUnknown := errors.AsType[unknown](r.err); isUnknown {
			return nil, part
		} else if r.err != nil {
			entries[i].Fault = r.err.Error()
		}
		entries[i].Origin, entries[i].Generator = r.Origin, index
	}
	return entries, nil
}

// template is that of a top-level generator. The controller ignores those of nested ones.
func (g Generator) template() json.RawMessage {
	switch {
	case g.Git != nil:
		return g.Git.Template
	case g.List != nil:
		return g.List.Template
	case g.Matrix != nil:
		return g.Matrix.Template
	default:
		return nil
	}
}

func decodeTree(text json.RawMessage) values.Tree {
	tree := values.Tree{}
	_ = json.Unmarshal(text, &tree)
	return tree
}

// withDefaults fills what is empty in a generator's template from the set's. A valuesObject counts as one value.
func withDefaults(own, defaults values.Tree) values.Tree {
	for key, fallback := range defaults {
		tree, isTree := own[key].(values.Tree)
		list, isList := own[key].([]any)
		if further, both := fallback.(values.Tree); both && isTree && key != "valuesObject" {
			withDefaults(tree, further)
		} else if own[key] == nil || isList && len(list) == 0 || reflect.ValueOf(own[key]).IsZero() {
			own[key] = fallback
		}
	}
	return own
}

func (e *evaluation) application(unexpanded values.Tree, params parameters) (Entry, error) {
	expanded, err := e.expandAll(unexpanded, params)
	app, _ := expanded.(values.Tree)
	if err == nil && e.Spec.TemplatePatch != "" {
		app, err = e.patched(app, params)
	}
	if err != nil {
		return Entry{}, err
	}
	var entry Entry
	entry.Name, _ = values.At(app, namePath).(string)
	if entry.Manifest, err = json.Marshal(app); err == nil && len(validation.IsDNS1123Subdomain(entry.Name)) > 0 {
		err = errors.New(`the Application's name is not valid: it may hold only lower-case letters, digits, "-" and "."`)
	}
	return entry, err
}

var (
	namePath    = values.Path{values.Key("metadata"), values.Key("name")}
	projectPath = values.Path{values.Key("spec"), values.Key("project")}
	inlinePath  = values.Path{values.Key("spec"), values.Key("source"), values.Key("helm"), values.Key("valuesObject")}
)

// patched applies the templatePatch, which cannot change the project. An Application's spec has no list that a strategic merge would merge.
func (e *evaluation) patched(app values.Tree, params parameters) (values.Tree, error) {
	text, err := e.expand(e.Spec.TemplatePatch, params)
	if err != nil {
		return nil, err
	}
	var patch values.Tree
	if yaml.Unmarshal([]byte(text), &patch) != nil {
		return nil, errors.New("the templatePatch does not give a map in YAML or JSON")
	}
	if encoded, _ := json.Marshal(patch); patchDirective.Match(encoded) {
		return nil, unknown("a directive of the strategic merge in the templatePatch")
	}
	under, _ := values.At(app, inlinePath).(values.Tree)
	over, _ := values.At(patch, inlinePath).(values.Tree)
	for key := range over {
		if isCollection(under[key]) && isCollection(over[key]) {
			return nil, unknown("a map or a list of valuesObject that both the template and the templatePatch set")
		}
	}
	project := values.Tree{"spec": values.Tree{"project": values.At(app, projectPath)}}
	return values.WithoutNulls(values.Merge(values.Merge(app, patch), project)), nil
}

var patchDirective = regexp.MustCompile(`"\$(patch|retainKeys|setElementOrder|deleteFromPrimitiveList)\b`)

func isCollection(v any) bool {
	kind := reflect.ValueOf(v).Kind()
	return kind == reflect.Map || kind == reflect.Slice
}
