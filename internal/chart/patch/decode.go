package patch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Parse reads a list of patches from YAML or JSON. name is what messages call the list.
func Parse(name string, text []byte) ([]Patch, error) {
	docs, err := values.OwnDocuments(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(docs) == 0:
		return nil, nil
	case len(docs) > 1:
		return nil, fmt.Errorf("%s has several YAML documents, but must be one list of {patch, target}", name)
	}
	return Decode(name, docs[0])
}

// Decode reads a list of patches from the types of a values.Tree. A null counts as not set.
func Decode(name string, list any) ([]Patch, error) {
	entries, isList := list.([]any)
	if !isList && list != nil {
		return nil, fmt.Errorf("%s is %s, but must be a list of {patch, target}, as under patches: in a kustomization", name, values.Kind(list))
	}
	var patches []Patch
	for i, entry := range entries {
		p := Patch{Name: fmt.Sprintf("%s[%d]", name, i)}
		if err := p.decode(entry); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		patches = append(patches, p)
	}
	return patches, nil
}

func (p *Patch) decode(entry any) error {
	tree, _ := entry.(values.Tree)
	if tree["op"] != nil || tree["kind"] != nil {
		return errors.New("it is the content of a patch. Put it under the key patch: {patch: …, target: …}")
	}
	if tree["path"] != nil {
		return errors.New(`path is not supported, because a patch reads no file. Put the file's content under patch; in Terraform, patch = file("…")`)
	}
	// A null path counts as not set, though the key is not valid.
	if tree != nil {
		tree = maps.Clone(tree)
		delete(tree, "path")
		entry = tree
	}
	fields, err := values.Fields("", entry, []string{"patch", "target", "options"}, nil)
	if err != nil {
		return err
	}
	if err := p.decodeBody(fields["patch"]); err != nil {
		return err
	}
	if fields["target"] != nil {
		p.Target = &Target{}
		if err := cmp.Or(decodeFields("target", fields["target"], p.Target.fields()), p.Target.check()); err != nil {
			return err
		}
	}
	if fields["options"] != nil {
		if err := decodeFields("options", fields["options"], p.options()); err != nil {
			return err
		}
	}
	_, err = p.form()
	return err
}

func (p *Patch) decodeBody(body any) error {
	var text []byte
	var err error
	switch body := body.(type) {
	case nil:
		return errors.New("it needs the key patch")
	case string:
		p.Text = body
		return nil
	case values.Tree:
		text, err = values.Encode(body)
	case []any:
		text, err = values.Encode(body)
	default:
		return fmt.Errorf("patch is %s, but must be text, a map or a list", values.Kind(body))
	}
	p.Text = string(text)
	p.Structured = true
	return err
}

func (p *Patch) options() map[string]*bool {
	return map[string]*bool{"allowNameChange": &p.AllowNameChange, "allowKindChange": &p.AllowKindChange}
}

func (t *Target) fields() map[string]*string {
	return map[string]*string{
		"group": &t.Group, "version": &t.Version, "kind": &t.Kind, "name": &t.Name, "namespace": &t.Namespace,
		"labelSelector": &t.LabelSelector, "annotationSelector": &t.AnnotationSelector,
	}
}

func (t *Target) check() error {
	fields := t.fields()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if strings.HasSuffix(key, "Selector") {
			if _, err := labels.Parse(*fields[key]); err != nil {
				return fmt.Errorf("target.%s is not a selector such as app=web,tier!=cache", key)
			}
		} else if _, err := regexp.Compile(*fields[key]); err != nil {
			return fmt.Errorf("target.%s is not a regular expression; write .* for any text", key)
		}
	}
	return nil
}

// decodeFields stores each key of the map v, which stands at the key parent, in its variable.
func decodeFields[T string | bool](parent string, v any, variables map[string]*T) error {
	keys := slices.Sorted(maps.Keys(variables))
	fields, err := values.Fields(parent, v, keys, nil)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value, ok := fields[key].(T)
		if !ok {
			return fmt.Errorf("%s.%s is %s, but must be %s", parent, key, values.Kind(fields[key]), values.Kind(value))
		}
		*variables[key] = value
	}
	return nil
}
