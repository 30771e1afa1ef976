package chart

import (
	"errors"
	"strconv"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm3"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm4"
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
	// Patches apply in order to the chart's output and to ExtraManifests, before ShowOnly selects.
	Patches []patch.Patch
	Limits  Limits
}

// Limits bound the time, memory and output of one render.
type Limits = worker.Limits

// ErrTimeLimit is part of the error of a render that took longer than Limits.Timeout.
var ErrTimeLimit = worker.ErrTimeLimit

// HelmVersion is a major version of Helm. Zero means Helm3.
type HelmVersion int

// The versions that can render.
const (
	Helm3 HelmVersion = 3
	Helm4 HelmVersion = 4
)

// ParseHelmVersion reads "3" or "4".
func ParseHelmVersion(text string) (HelmVersion, error) {
	for _, version := range []HelmVersion{Helm3, Helm4} {
		if text == version.String() {
			return version, nil
		}
	}
	return 0, errors.New("the Helm version must be 3 or 4")
}

// String returns what ParseHelmVersion reads.
func (v HelmVersion) String() string {
	if v == 0 {
		v = Helm3
	}
	return strconv.Itoa(int(v))
}

func (v HelmVersion) engine() helm.Engine {
	if v == Helm4 {
		return helm4.Engine
	}
	return helm3.Engine
}
