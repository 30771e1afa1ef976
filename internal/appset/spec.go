// Package appset tells which Applications an ApplicationSet generates from the files of Git repositories, as Argo CD's
// controller would (applicationset/generators and applicationset/utils, 3.5). Where it could differ, it says that it cannot tell.
//
// A template is foreign input, so Evaluate must run in a worker process: call it through chart.Renderer.Generate.
// No Fault shows a value.
package appset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Spec is the part of an ApplicationSet's spec that decides what it generates.
type Spec struct {
	GoTemplate        bool
	GoTemplateOptions []string
	Generators        []Generator
	Template          json.RawMessage
	TemplatePatch     string
}

// Generator is one item of a list of generators. A kind that has no field here leaves them all nil.
type Generator struct {
	Git           *Git
	List          *List
	Matrix, Merge *Combination
	Selector      *metav1.LabelSelector

	// written is the whole generator, whatever its kind.
	written json.RawMessage
}

// Git is a generator over the files or the directories of a repository.
type Git struct {
	RepoURL, Revision  string
	Files, Directories []PathPattern
	PathParamPrefix    string
	Values             map[string]string
	Template           json.RawMessage
}

// PathPattern selects paths, or with Exclude drops them.
type PathPattern struct {
	Path    string
	Exclude bool
}

// List is a generator over elements that it holds itself.
type List struct {
	Elements     []map[string]any
	ElementsYAML string
	Template     json.RawMessage
}

// Combination is a matrix or a merge.
type Combination struct {
	Generators []Generator
	MergeKeys  []string
	Template   json.RawMessage
}

// UnmarshalJSON skips a field of a wrong type. No schema checks a nested generator, and one bad set must not hide the others of a list.
func (g *Generator) UnmarshalJSON(text []byte) error {
	type fields Generator
	_ = json.Unmarshal(text, (*fields)(g))
	g.written = slices.Clone(text)
	return nil
}

// MarshalJSON gives the generator as it was read.
func (g Generator) MarshalJSON() ([]byte, error) { return g.written, nil }

// Address tells apart the contents that Git generators read.
func (g Git) Address() string { return g.RepoURL + " " + g.Revision }

// tag matches what either template language replaces.
var tag = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)

// Glob returns a pattern that matches each key that the path may select, whatever a matrix puts into it.
func (p PathPattern) Glob() string {
	if p.Path == "." {
		return "*"
	}
	return strings.TrimPrefix(tag.ReplaceAllString(p.Path, "*"), "./")
}

// Gits returns the Git generators in g, at any depth. One whose address a matrix takes from a list comes once for each address.
func (g Generator) Gits() []Git {
	switch {
	case g.Git != nil:
		return []Git{*g.Git}
	case g.Matrix != nil:
		return g.Matrix.gits()
	case g.Merge != nil:
		return g.Merge.gits()
	default:
		return nil
	}
}

func (c *Combination) gits() (gits []Git) {
	elements := []map[string]any{nil}
	if len(c.Generators) > 0 && c.Generators[0].List != nil {
		elements = append(elements, c.Generators[0].List.Elements...)
	}
	for _, child := range c.Generators {
		for _, written := range child.Gits() {
			seen := map[string]bool{}
			for _, element := range elements {
				git := written
				git.RepoURL, git.Revision = fillFields(git.RepoURL, element), fillFields(git.Revision, element)
				if !seen[git.Address()] {
					seen[git.Address()] = true
					gits = append(gits, git)
				}
			}
		}
	}
	return gits
}

// fillFields replaces each tag that only names a field of element. It runs no template, and so is safe outside a worker.
func fillFields(text string, element map[string]any) string {
	return tag.ReplaceAllStringFunc(text, func(written string) string {
		if value, found := element[strings.Trim(written, "{}. ")]; found {
			return fmt.Sprint(value)
		}
		return written
	})
}
