package index

import (
	"strings"

	"helm.sh/helm/v3/pkg/chart"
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
	if e == nil {
		return false
	}
	metadata := chart.Metadata{
		APIVersion:   chart.APIVersionV1,
		Name:         e.Name,
		Version:      e.Version,
		Type:         e.Type,
		Maintainers:  make([]*chart.Maintainer, len(e.Maintainers)),
		Dependencies: make([]*chart.Dependency, len(e.Dependencies)),
	}
	for i, maintainer := range e.Maintainers {
		if maintainer != nil {
			metadata.Maintainers[i] = &chart.Maintainer{}
		}
	}
	for i, d := range e.Dependencies {
		if d != nil {
			metadata.Dependencies[i] = &chart.Dependency{Name: d.Name, Alias: d.Alias}
		}
	}
	// Some servers drop aliases from the index, so Helm forgives repeated names.
	err := metadata.Validate()
	return err == nil || strings.HasPrefix(err.Error(), "validation: more than one dependency")
}
