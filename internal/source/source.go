// Package source is the grammar of values sources and their resolver. One
// strict decoder serves HCL, the Argo CD plugin and the command line. Resolving
// gives the whole result or an error, and no error shows a value.
package source

import (
	"context"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Defaults and limits of the grammar.
const (
	DefaultNamespace = "helm-values"
	DefaultKey       = "values.yaml"
	MaxSources       = 1000
	// maxPadding bounds the sum of the indexes in a list's paths, since each pads a list with that many nulls.
	maxPadding = 4 * values.MaxIndex
	// maxTotalWeight bounds the content of all the sources of a list, as values.Weight counts it.
	maxTotalWeight = 128 << 20
)

// Source is one entry of a list.
type Source struct {
	// Position locates the entry for messages, as in values_sources[1].
	Position string
	// Location is where the entry is written, if that is YAML.
	Location values.Location
	// Kind is nil only while Terraform does not know the entry.
	Kind Kind

	Decrypt decrypt.Format
	// KeepCiphertext lets encrypted content through as it is.
	KeepCiphertext bool
	// TargetPath takes the content as one string, and Under takes it as YAML. At most one is set.
	TargetPath, Under values.Path
	Optional          bool
}

// Kind is where a source gets its content: an *Object, an *Inline or a File.
type Kind interface {
	// secret reports whether the content must not be shown, even if it is not encrypted.
	secret() bool
	// describe names what is read, given the values namespace.
	describe(namespace string) string
	// read returns the content, or a missingError if there is none.
	read(ctx context.Context, from *reading) (content, error)
	// encode returns the kind's key in the grammar, and its value there.
	encode() (key string, value any)
}

// content is what a source holds: text or, if tree is set, a map.
type content struct {
	text []byte
	tree values.Tree
	// fileName tells SOPS the format.
	fileName string
}

// Secret reports whether the content must not be shown.
func (s Source) Secret() bool {
	return s.Decrypt != decrypt.FormatNone || s.Kind != nil && s.Kind.secret()
}

// Object returns the ConfigMap or Secret that s reads, or nil.
func (s Source) Object() *Object {
	object, _ := s.Kind.(*Object)
	return object
}

// IsFile reports whether s reads a file.
func (s Source) IsFile() bool {
	_, isFile := s.Kind.(File)
	return isFile
}
