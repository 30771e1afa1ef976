package index

import (
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm4"
)

// entry holds what locates a release, and what makes Helm pass over one.
type entry struct {
	Name         string        `json:"name"`
	Version      string        `json:"version"`
	URLs         []string      `json:"urls"`
	Digest       string        `json:"digest"`
	Type         string        `json:"type"`
	Maintainers  []*struct{}   `json:"maintainers"`
	Dependencies []*dependency `json:"dependencies"`
}

type dependency struct {
	Name  string `json:"name"`
	Alias string `json:"alias"`
}

func (e *entry) valid() bool {
	if e == nil || slices.Contains(e.Maintainers, nil) {
		return false
	}
	metadata := helm4.Metadata{
		APIVersion:   "v1",
		Name:         e.Name,
		Version:      e.Version,
		Type:         e.Type,
		Dependencies: make([]*helm4.Dependency, len(e.Dependencies)),
	}
	for i, d := range e.Dependencies {
		if d != nil {
			metadata.Dependencies[i] = &helm4.Dependency{Name: d.Name, Alias: d.Alias}
		}
	}
	// Some servers drop aliases from the index, so Helm forgives repeated names.
	err := metadata.Validate()
	return err == nil || strings.HasPrefix(err.Error(), "validation: more than one dependency")
}
