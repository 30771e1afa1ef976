package helm4

import (
	"bytes"
	"io"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
)

// Both versions read these formats alike.
type (
	// Metadata is Chart.yaml.
	Metadata = chart.Metadata
	// Dependency is an entry of its dependencies.
	Dependency = chart.Dependency
	// Lock is Chart.lock.
	Lock = chart.Lock
	// IgnoreRules are those of a .helmignore file.
	IgnoreRules = ignore.Rules
)

// MaxChartSize bounds the unpacked files of a chart in both versions.
var MaxChartSize = archive.MaxDecompressedChartSize

// UserAgent is how Helm names itself to servers, some of which answer no other client.
func UserAgent() string {
	return "Helm/" + strings.TrimPrefix(common.DefaultCapabilities.HelmVersion.Version, "v")
}

// ReadArchive unpacks a .tgz file. Unlike Helm 3 it has no limit for a single file, so package helm3 checks that.
func ReadArchive(tgz io.Reader) ([]helm.File, error) {
	buffered, err := archive.LoadArchiveFiles(tgz)
	files := make([]helm.File, len(buffered))
	for i, f := range buffered {
		files[i] = helm.File{Name: f.Name, Data: f.Data}
	}
	return files, err
}

// ParseIgnoreRules reads a .helmignore file, and adds the rules that always apply.
func ParseIgnoreRules(text []byte) (*IgnoreRules, error) {
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	rules.AddDefaults()
	return rules, nil
}
