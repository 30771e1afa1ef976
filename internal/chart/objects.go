package chart

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v2"
)

// object is a document of a manifest and what it says that it is.
type object struct {
	Span     span
	Identity identity
}

func (o object) in(manifest string) string { return o.Span.in(manifest) }

type identity struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Namespace    string `yaml:"namespace"`
		Name         string `yaml:"name"`
		GenerateName string `yaml:"generateName"`
	} `yaml:"metadata"`
}

// parts are those of the object's ID.
func (id identity) parts() [4]string {
	group, _, ok := strings.Cut(id.APIVersion, "/")
	if !ok {
		group = "core"
	}
	return [4]string{group, id.Kind, id.Metadata.Namespace, id.name()}
}

func (id identity) name() string { return cmp.Or(id.Metadata.Name, id.Metadata.GenerateName) }

func findObjects(manifest string, identify bool) []object {
	var objects []object
	for doc := range yamlDocuments(manifest) {
		o := object{Span: doc}
		if identify {
			o.Identity = readIdentity(doc.in(manifest))
		}
		objects = append(objects, o)
	}
	return objects
}

// readIdentity never fails, because Helm passes on what is in crds/ unread. It
// tries the few lines that matter first: a CRD can run to a megabyte.
func readIdentity(text string) identity {
	var id identity
	if yaml.Unmarshal(identityLines(text), &id) != nil || id.APIVersion == "" || id.Kind == "" || id.name() == "" {
		id = identity{}
		_ = yaml.Unmarshal([]byte(text), &id) // What can be read is kept.
	}
	return id
}

// identityLines keeps the top-level blocks apiVersion, kind and metadata.
func identityLines(text string) []byte {
	var kept []byte
	keep := false
	for line := range strings.Lines(text) {
		if !strings.Contains(" \t\r\n#", line[:1]) {
			key, _, _ := strings.Cut(line, ":")
			keep = key == "apiVersion" || key == "kind" || key == "metadata"
		}
		if keep {
			kept = append(kept, line...)
		}
	}
	return kept
}
