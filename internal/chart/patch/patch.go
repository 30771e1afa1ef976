// Package patch applies kustomize's patches, strategic merge or JSON 6902, to rendered manifests.
//
// A patched object is what `kustomize build` gives. All other documents keep their bytes, and
// all keep their order. It reads no file and no URL. A patch and an object may both hold
// secrets, so errors name the patch by its position and show no value of either.
package patch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Patch is one entry of kustomize's list of patches.
type Patch struct {
	// Name is what errors call it, such as patches[1].
	Name string
	// Text is YAML or JSON: one list of JSON 6902 operations, or strategic merge documents.
	Text string
	// Structured says that the user wrote a map or a list, of which Text is the encoding.
	Structured bool
	// Target selects the objects. If it is nil, each document of Text names its own object.
	Target *Target
	// AllowNameChange and AllowKindChange let a strategic merge patch set the name and the kind.
	AllowNameChange, AllowKindChange bool
}

// Target selects objects. An empty field matches all. The first five are regular expressions
// that must match the whole, and the selectors are written as for `kubectl -l`.
type Target struct {
	Group, Version, Kind, Name, Namespace string
	LabelSelector, AnnotationSelector     string
}

// form is one of the two languages of patches.
type form int

const (
	strategicMerge form = iota
	json6902
)

// form checks all that can be checked without the objects, and says which language p is in.
func (p Patch) form() (form, error) {
	docs, err := values.OwnDocuments([]byte(p.Text))
	if err != nil {
		return 0, fmt.Errorf("patch: %w", err)
	}
	if len(docs) == 0 {
		return 0, errors.New("patch is empty")
	}
	if operations, isList := docs[0].([]any); isList && len(docs) == 1 {
		if p.Target == nil {
			return 0, errors.New("a list of JSON 6902 operations needs a target, such as {kind: Deployment, name: web}")
		}
		return json6902, checkOperations(operations)
	}
	if len(docs) > 1 && p.Target != nil {
		return 0, errors.New("patch has several YAML documents, and with a target it takes one. Make an entry for each")
	}
	for _, doc := range docs {
		if err := checkMergeDocument(doc); err != nil {
			return 0, err
		}
	}
	return strategicMerge, nil
}

func checkMergeDocument(doc any) error {
	object, isMap := doc.(values.Tree)
	if !isMap {
		return fmt.Errorf("patch holds %s, but must be a part of an object or one list of JSON 6902 operations; no file is read", values.Kind(doc))
	}
	if object["op"] != nil && object["kind"] == nil {
		return errors.New("patch is a single JSON 6902 operation; put it in a list")
	}
	metadata, _ := object["metadata"].(values.Tree)
	if object["kind"] == nil || metadata["name"] == nil {
		return errors.New("a strategic merge patch needs kind and metadata.name, though with a target any name will do")
	}
	return nil
}

// operands names the key that each operation needs beside op and path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "move": "from", "copy": "from", "remove": "path"}

func checkOperations(operations []any) error {
	if len(operations) == 0 {
		return errors.New("patch is an empty list")
	}
	for i, item := range operations {
		operation, _ := item.(values.Tree)
		op, _ := operation["op"].(string)
		operand, known := operands[op]
		if !known {
			return fmt.Errorf("operation %d needs op, which is add, remove, replace, move, copy or test", i+1)
		}
		if path, isText := operation["path"].(string); !isText || path != "" && !strings.HasPrefix(path, "/") {
			return fmt.Errorf("operation %d needs a path such as /spec/replicas", i+1)
		}
		if _, given := operation[operand]; !given {
			return fmt.Errorf("operation %d (%s) needs %s", i+1, op, operand)
		}
	}
	return nil
}
