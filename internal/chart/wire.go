package chart

import (
	"encoding/gob"
	"encoding/json"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Parent and worker speak gob, which unlike JSON keeps strings that are not UTF-8.
func init() {
	gob.Register(values.Tree{})
	gob.Register([]any{})
	gob.Register(json.Number(""))
}

// toWorker is a job, or the answer to a question that the job raised.
type toWorker struct {
	Job    *job
	Files  []fileHeader
	Answer answer
}

type fileHeader struct {
	Name string
	Size int
}

// toParent is a question or an outcome. A worker has no credentials and no proxy
// settings, so it asks its parent for whatever takes a network.
type toParent struct {
	Lookup       *objectQuery
	SchemaURL    string
	Outcome      *outcome
	ManifestSize int
}

type job struct {
	files           []fetch.File
	Name, Namespace string
	Values          values.Tree
	KubeVersion     string
	APIVersions     []string
	ShowOnly        []string
	ExtraManifests  []string
	Limits          Limits

	IncludeCRDs, SkipTests, IsUpgrade, SkipSchemaValidation bool
	RemoteSchemas, Lookup, Lint, Identify                   bool
}

type objectQuery struct{ APIVersion, Kind, Namespace, Name string }

// answer is JSON, an error, or neither for "not found".
type answer struct {
	JSON []byte
	Err  string
}

type outcome struct {
	manifest string
	Objects  []object
	Notes    string
	Findings []finding
	Fault    *fault
	// Bloated says that the worker has grown too large to keep.
	Bloated bool
}

// finding is a warning. With a Path, Text continues a sentence that starts with that key.
type finding struct {
	Path values.Path
	Text string
}
