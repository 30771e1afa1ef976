package source

import (
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// fields is a map of the grammar with its keys checked and in camelCase, and without its nulls.
type fields struct {
	prefix  string
	known   values.Tree
	unknown map[string]bool
}

// newFields checks the map at the key parent, or the entry itself if that is empty.
func newFields(parent string, v any, valid ...string) (fields, error) {
	known, err := values.Fields(parent, v, valid, otherToolsKeys)
	f := fields{known: known, unknown: map[string]bool{}}
	if parent != "" {
		f.prefix = parent + "."
	}
	for key, value := range known {
		if value == (Unknown{}) {
			f.unknown[key] = true
			delete(known, key)
		}
	}
	return f, err
}

// otherToolsKeys says how to write what Flux's valuesFrom and Kubernetes' references call otherwise.
var otherToolsKeys = map[string]string{
	"kind":            " Write {configMap: {name: …}} or {secret: {name: …}}.",
	"valuesKey":       " Write it as key, inside configMap or secret.",
	"configMapKeyRef": " Write configMap.",
	"secretKeyRef":    " Write secret.",
}

// present returns which of keys are set, and whether any is still unknown and so may be.
func (f fields) present(keys ...string) (set []string, undecided bool) {
	for _, key := range keys {
		if _, ok := f.known[key]; ok {
			set = append(set, key)
		}
		undecided = undecided || f.unknown[key]
	}
	return set, undecided
}

// text passes the string at key to use, if the key is set.
func (f fields) text(key string, use func(string) error) error {
	v, set := f.known[key]
	if !set {
		return nil
	}
	text, ok := v.(string)
	if !ok {
		return fmt.Errorf("%s%s is %s, but must be a string; quote it", f.prefix, key, values.Kind(v))
	}
	if err := use(text); err != nil {
		return fmt.Errorf("%s%s: %w", f.prefix, key, err)
	}
	return nil
}
