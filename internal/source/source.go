// Package source is the grammar of values sources and their resolver. One
// strict decoder serves HCL, the Argo CD plugin and the command line. Resolving
// gives the whole result or an error, and no error shows a value.
package source

import (
	"cmp"
	"fmt"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Defaults and limits of the grammar.
const (
	DefaultNamespace = "helm-values"
	DefaultKey       = "values.yaml"
	MaxSources       = 1000
)

// Source is one entry of a list. Exactly one of Object, Inline and File is set.
type Source struct {
	// Position locates the entry for messages, as in values_sources[1].
	Position string
	// Location is where the entry is written, if that is YAML.
	Location values.Location

	Object *Object
	Inline *Inline
	File   string

	Decrypt    decrypt.Format
	TargetPath values.Path
	Optional   bool
}

// Object is a key of a ConfigMap or Secret.
type Object struct {
	Kind kube.Kind
	// Namespace is empty for the values namespace.
	Namespace, Name, Key string
	// Revision only orders a read after a write.
	Revision string
}

// ID names the object, given the values namespace.
func (o *Object) ID(namespace string) kube.ID {
	return kube.ID{Kind: o.Kind, Namespace: cmp.Or(o.Namespace, namespace), Name: o.Name}
}

// Inline is text or, if Tree is set, a map.
type Inline struct {
	Text string
	Tree values.Tree
}

// Secret reports whether the content must not be shown.
func (s Source) Secret() bool {
	return s.Decrypt != decrypt.FormatNone || s.Object != nil && s.Object.Kind == kube.Secret
}

// describe names what the source reads, given the values namespace.
func (s Source) describe(namespace string) string {
	switch {
	case s.Object != nil && s.Object.Key != DefaultKey:
		return fmt.Sprintf("%s, key %s", s.Object.ID(namespace), s.Object.Key)
	case s.Object != nil:
		return s.Object.ID(namespace).String()
	case s.Inline != nil:
		return "inline"
	default:
		return "file " + s.File
	}
}
