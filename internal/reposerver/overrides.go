package reposerver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// applyOverrides merges the .argocd-source files beside the chart over the source's settings.
func (s *appSource) applyOverrides() error {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.variables()["ARGOCD_APP_NAME"] + ".yaml"} {
		text, err := readFile(s.repo.files, path.Join(s.folder, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = s.override(text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *appSource) override(text []byte) error {
	tree, err := values.ParseFirst(text)
	if err != nil {
		return err
	}
	// Argo CD reads the merged JSON over the source as it was, so a null there removes nothing.
	if helm, ok := tree["helm"].(values.Tree); ok {
		maps.DeleteFunc(helm, func(_ string, v any) bool { return v == nil })
	}
	var given argocd.Source
	if err := decode(tree, &given); err != nil {
		return err
	}
	if given.Plugin != nil {
		return fmt.Errorf("it sets plugin, and replacing the Application's own parameters %w", ErrUnsupported)
	}
	s.Kustomize = cmp.Or(given.Kustomize, s.Kustomize)
	s.Directory = cmp.Or(given.Directory, s.Directory)
	if given.Helm == nil {
		return nil
	}
	before := cmp.Or(s.Helm, &argocd.Helm{})
	merged := argocd.Source{Helm: cloneHelm(*before)}
	if err := decode(tree, &merged); err != nil {
		return err
	}
	s.Helm = merged.Helm
	// The values may no longer be those in the manifest.
	s.Manifest = nil
	if hasObject(before) && hasObject(given.Helm) {
		s.Helm.ValuesObject, err = jsonpatch.MergePatch(before.ValuesObject, given.Helm.ValuesObject)
	}
	return err
}

func cloneHelm(h argocd.Helm) *argocd.Helm {
	h.ValueFiles = slices.Clone(h.ValueFiles)
	h.ValuesObject = slices.Clone(h.ValuesObject)
	h.Parameters = slices.Clone(h.Parameters)
	h.FileParameters = slices.Clone(h.FileParameters)
	h.APIVersions = slices.Clone(h.APIVersions)
	return &h
}

func hasObject(h *argocd.Helm) bool {
	return len(h.ValuesObject) > 0 && string(h.ValuesObject) != "null"
}

// decode fills one of Argo CD's types from parsed YAML.
func decode[T argocd.Source | argocd.Application](tree values.Tree, into *T) error {
	text, err := json.Marshal(tree)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type; quote it if it is meant as a string", mistyped.Field)
	}
	return err
}
