package diff

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Conceal keeps of the values in changes only what the Old and New of witness have at the same place, and puts mark for the rest.
// If those were rendered without some inputs, nothing is left that derives from them. A Secret's data never stays.
func Conceal(changes []Change, witness Renders, clusterScoped ClusterScoped, mark string) {
	ids := map[ID]bool{}
	for _, c := range changes {
		ids[c.ID] = true
	}
	read := func(texts []string, namespace string) map[ID]values.Tree {
		var objects []object
		for _, text := range texts {
			if mayDefine(text, ids) {
				objects = append(objects, document{text, namespace}.parse(clusterScoped)...)
			}
		}
		return index(objects)
	}
	old := read(witness.Old, witness.OldNamespace)
	next := read(witness.New, witness.NewNamespace)
	for _, c := range changes {
		for i, f := range c.Changed {
			c.Changed[i].Before = c.confirmed(f.Before, old[c.ID], f.Path, mark)
			c.Changed[i].After = c.confirmed(f.After, next[c.ID], f.Path, mark)
		}
	}
}

func (id ID) confirmed(v any, object values.Tree, p values.Path, mark string) any {
	if id.Kind == "Secret" {
		mark = values.Hidden
		for _, field := range []string{"data", "stringData"} {
			data, _ := object[field].(values.Tree)
			for key := range data {
				data[key] = nil
			}
			if data == nil {
				delete(object, field)
			}
		}
	}
	var witness any = object
	for _, step := range p {
		witness = child(witness, step)
	}
	return agreed(v, witness, mark)
}

// agreed copies v with mark for what witness lacks. A run of marks becomes one, so that it tells no length.
func agreed(v, witness any, mark string) any {
	tree, isTree := v.(values.Tree)
	list, isList := v.([]any)
	text, _ := v.(string)
	switch {
	case v == nil || reflect.DeepEqual(v, witness):
		return v
	case isTree && isMap(witness):
		kept := values.Tree{}
		for key, item := range tree {
			if values.Has(witness, values.Path{values.Key(key)}) {
				kept[key] = agreed(item, child(witness, values.Key(key)), mark)
			} else {
				kept[mark] = mark
			}
		}
		return kept
	case isList:
		kept := make([]any, len(list))
		for i, item := range list {
			kept[i] = agreed(item, child(witness, values.Index(i)), mark)
		}
		return slices.CompactFunc(kept, func(a, b any) bool { return a == mark && b == mark })
	case strings.Contains(text, "\n") && values.TextAt(witness) != "":
		known := sets.New(strings.Split(values.TextAt(witness), "\n")...)
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if !known.Has(line) {
				lines[i] = mark
			}
		}
		return strings.Join(slices.CompactFunc(lines, func(a, b string) bool { return a == mark && b == mark }), "\n")
	default:
		return mark
	}
}
