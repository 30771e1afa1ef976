package reposerver

import (
	"errors"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// ErrApplicationSet is the failure of a manifest that has an ApplicationSet and no Application.
var ErrApplicationSet = errors.New("it holds an ApplicationSet, whose Applications only Argo CD can generate")

// ParseApplication finds the one Application in YAML or JSON, which may be a List as kubectl prints it.
func ParseApplication(manifest []byte) (*argocd.Application, error) {
	documents, err := values.Documents(manifest)
	if err != nil {
		return nil, err
	}
	byKind := map[string][]values.Tree{}
	for _, document := range documents {
		tree, _ := document.(values.Tree)
		items, _ := tree["items"].([]any)
		for _, item := range append(items, tree) {
			object, _ := item.(values.Tree)
			kind, _ := object["kind"].(string)
			byKind[kind] = append(byKind[kind], object)
		}
	}
	found := byKind["Application"]
	if len(found) == 0 && len(byKind["ApplicationSet"]) > 0 {
		return nil, ErrApplicationSet
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("it holds %d objects of kind Application, but must hold one", len(found))
	}
	return DecodeApplication(found[0])
}

// DecodeApplication converts a parsed manifest.
func DecodeApplication(manifest values.Tree) (*argocd.Application, error) {
	app := &argocd.Application{}
	return app, decode(manifest, app)
}
