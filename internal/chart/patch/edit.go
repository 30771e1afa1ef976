package patch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// edit is one change, and the objects that it is for. The steps are those of kustomize's
// PatchTransformer, which cannot be used whole: it is silent when a target matches nothing, it
// refuses repeated objects, and its errors print the patch and the object.
type edit struct {
	matches func(*resource.Resource) bool
	// change returns errors that hold no value.
	change func(*resource.Resource) error
	// kind and advice serve the error for a patch that matches nothing.
	kind, advice string
}

func (p Patch) edits() ([]edit, error) {
	form, err := p.form()
	if err != nil {
		return nil, err
	}
	text := p.Text
	if !p.Structured {
		// Kustomize trims the text, which takes the last line break from a block scalar at its end.
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	var edits []edit
	if form == json6902 {
		edits, err = jsonEdits(text)
	} else {
		edits, err = p.mergeEdits(text)
	}
	if err != nil || p.Target == nil {
		return edits, err
	}
	if len(edits) != 1 {
		return nil, errors.New("patch is a list of objects, and with a target it takes one. Make an entry for each")
	}
	edits[0].kind = p.Target.Kind
	edits[0].advice = "its target must fit an object as the chart writes it, which is often without a namespace"
	edits[0].matches, err = p.Target.matcher()
	return edits, err
}

// matcher also accepts the name and the namespace that an object had before earlier patches.
func (t *Target) matcher() (func(*resource.Resource) bool, error) {
	id := resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace}
	selector, err := types.NewSelectorRegex(&types.Selector{ResId: id})
	if err != nil {
		return nil, t.check()
	}
	return func(r *resource.Resource) bool {
		original, current := r.OrgId(), r.CurId()
		// A selector that does not parse matches nothing, and Decode has refused it.
		labels, _ := r.MatchesLabelSelector(t.LabelSelector)
		annotations, _ := r.MatchesAnnotationSelector(t.AnnotationSelector)
		return labels && annotations && selector.MatchGvk(current.Gvk) &&
			(selector.MatchName(original.Name) || selector.MatchName(current.Name)) &&
			(selector.MatchNamespace(original.EffectiveNamespace()) || selector.MatchNamespace(current.EffectiveNamespace()))
	}, nil
}

func (p Patch) mergeEdits(text string) ([]edit, error) {
	documents, err := resource.NewFactory(nil).SliceFromBytes([]byte(text))
	if err != nil || len(documents) == 0 {
		return nil, errors.New("kustomize cannot read it as a strategic merge patch; look for an empty item in a list, or an empty name")
	}
	var edits []edit
	for _, document := range documents {
		normalizeKeys(document.YNode())
		if p.AllowNameChange {
			document.AllowNameChange()
		}
		if p.AllowKindChange {
			document.AllowKindChange()
		}
		id := document.CurId()
		edits = append(edits, edit{
			matches: func(r *resource.Resource) bool { return slices.ContainsFunc(append(r.PrevIds(), r.CurId()), id.Equals) },
			change:  func(r *resource.Resource) error { return merge(document.DeepCopy(), r, p.Target != nil) },
			kind:    id.Kind,
			advice:  "give it a target, or the apiVersion, kind, name and namespace of an object as the chart writes them",
		})
	}
	return edits, nil
}

func merge(document, into *resource.Resource, targeted bool) error {
	if targeted {
		document.SetApiVersion(into.GetApiVersion())
	}
	schema := openapi.SchemaForResourceType(yaml.TypeMeta{APIVersion: into.GetApiVersion(), Kind: into.GetKind()})
	before := content(into)
	said := content(document)
	if into.ApplySmPatch(document) != nil {
		return errors.New("its shape does not fit the object; look for a map in place of a list or the reverse, " +
			"a list item without the key that identifies it, or an unknown $patch")
	}
	if !into.IsNilOrEmpty() && !intact(&into.RNode, before, said, schema) {
		return errors.New("a strategic merge would lose a list item or ignore a part of the patch, as it does where items share a name or a port, " +
			"or only some ports state their protocol. Write it as JSON 6902 operations")
	}
	return nil
}

func jsonEdits(text string) ([]edit, error) {
	data := []byte(text)
	var err error
	if !json.Valid(data) {
		data, err = onlyDocumentAsJSON(data)
	}
	var operations jsonpatch.Patch
	if err == nil {
		operations, err = jsonpatch.DecodePatch(data)
	}
	if err != nil {
		return nil, errors.New("kustomize cannot read it as a JSON 6902 patch")
	}
	return []edit{{change: func(r *resource.Resource) error { return applyOperations(operations, r) }}}, nil
}

// onlyDocumentAsJSON skips empty documents, such as a licence between two markers, which would pass for an empty patch.
func onlyDocumentAsJSON(text []byte) ([]byte, error) {
	docs, err := values.OwnDocuments(text)
	if err != nil || len(docs) != 1 {
		return nil, errors.New("it is not one YAML document")
	}
	return json.Marshal(docs[0])
}

// applyOperations takes one operation at a time, so that an error can say which failed.
func applyOperations(operations jsonpatch.Patch, r *resource.Resource) error {
	// Kustomize keeps an object's earlier names in annotations, which must outlast the patch.
	r.StorePreviousId()
	internal := kioutil.GetInternalAnnotations(&r.RNode)
	data, err := r.MarshalJSON()
	if err != nil {
		return errors.New("the object has no form in JSON")
	}
	for i, operation := range operations {
		if data, err = (jsonpatch.Patch{operation}).Apply(data); err != nil {
			path, _ := operation.Path()
			return fmt.Errorf("operation %d (%s %s) %s", i+1, operation.Kind(), path, operationFailure(err))
		}
	}
	if r.UnmarshalJSON(data) != nil {
		return errNoObject
	}
	annotations := r.GetAnnotations()
	maps.Copy(annotations, internal)
	if r.SetAnnotations(annotations) != nil {
		return errNoObject
	}
	return nil
}

func operationFailure(err error) string {
	switch {
	case errors.Is(err, jsonpatch.ErrTestFailed):
		return "finds another value"
	case errors.Is(err, jsonpatch.ErrInvalidIndex):
		return "names an index outside the list"
	default:
		return "names a path that the object lacks; add a missing parent first, and write / in a key as ~1"
	}
}
