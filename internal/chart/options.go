package chart

import (
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/patch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/worker"
)

// DefaultKubeVersion is the Kubernetes release of the client-go in go.mod.
const DefaultKubeVersion = "v1.37.0"

// Options say how to render. The zero value of each is its default.
type Options struct {
	HelmVersion HelmVersion
	// An empty Namespace means "default", and an empty KubeVersion means DefaultKubeVersion.
	ReleaseName, Namespace, KubeVersion string
	// APIVersions add to those built into Helm.
	APIVersions []string
	// ShowOnly keeps the output of the templates that match these patterns.
	ShowOnly []string
	// ExtraManifests are Kubernetes objects in plain YAML, never templated. They
	// follow the chart's output, whatever ShowOnly says.
	ExtraManifests []string

	SkipCRDs, SkipTests, IsUpgrade, SkipSchemaValidation bool

	// RemoteSchemas lets a schema's $ref name an http(s) URL. A file reference
	// only ever resolves inside the chart.
	RemoteSchemas bool
	// Lint warns of keys that the chart does not know, and of fields that differ between two renders.
	Lint bool
	// ChartWordsOnly is for plain values that may be sensitive. An error then has only the words that the chart itself holds.
	ChartWordsOnly bool
	// Patches apply in order to the chart's output and to ExtraManifests, before ShowOnly selects.
	Patches []patch.Patch
	Limits  Limits
}

// Limits bound the time, memory and output of one render.
type Limits = worker.Limits

// ErrTimeLimit is part of the error of a render that took longer than Limits.Timeout.
var ErrTimeLimit = worker.ErrTimeLimit
