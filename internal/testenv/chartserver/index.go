package chartserver

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"
)

const (
	archiveFolder = "charts/"
	// historyLength is how many made-up releases a chart gets before the next is padded.
	historyLength = 100
)

// writeIndex lays the index out as `helm repo index` does. Padding first gives
// the served charts a history of older pre-releases and then adds other charts.
// No padded release can be downloaded.
func writeIndex(archives map[string]Archive, size int) ([]byte, error) {
	blocks, written := map[string][]byte{}, 0
	for _, fileName := range slices.Sorted(maps.Keys(archives)) {
		archive := archives[fileName]
		text, err := yaml.Marshal([]struct {
			*chart.Metadata
			Created string   `json:"created"`
			Digest  string   `json:"digest"`
			URLs    []string `json:"urls"`
		}{{archive.metadata, "2025-01-01T00:00:00Z", fmt.Sprintf("%x", sha256.Sum256(archive.Data)), []string{archiveFolder + fileName}}})
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			blocks[archive.Name] = append(append(blocks[archive.Name], "  "...), line...)
		}
		written += len(text)
	}

	served := slices.Sorted(maps.Keys(blocks))
	for i := 0; written < size; i++ {
		name := fmt.Sprintf("filler-%04d", i)
		if i < len(served) {
			name = served[i]
		}
		for n := historyLength; n > 0 && written < size; n-- {
			text := fmt.Sprintf(paddedRelease, name, n, sha256.Sum256(fmt.Append(nil, name, n)))
			blocks[name] = append(blocks[name], text...)
			written += len(text)
		}
	}

	index := []byte("apiVersion: v1\nentries:\n")
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		key, err := yaml.Marshal(name)
		if err != nil {
			return nil, err
		}
		index = fmt.Appendf(index, "  %s:\n%s", bytes.TrimSpace(key), blocks[name])
	}
	return append(index, "generated: \"2025-01-01T00:00:00Z\"\n"...), nil
}

// paddedRelease has the fields and about the size of a release in a large
// public index. Its arguments are the name, a number and a digest.
const paddedRelease = `  - annotations:
      artifacthub.io/changes: |
        - kind: changed
          description: Update the image to 1.%[2]d.0
      artifacthub.io/license: Apache-2.0
      artifacthub.io/links: |
        - name: Source
          url: https://git.example/charts/%[1]s
    apiVersion: v2
    appVersion: 1.%[2]d.0
    created: "2024-06-01T12:00:00.123456789Z"
    dependencies:
    - condition: database.enabled
      name: database
      repository: https://charts.example/stable
      version: 12.x.x
    - name: common
      repository: oci://registry.example/charts
      tags:
      - library
      version: 2.x.x
    description: Deploys %[1]s with its service, ingress, dashboards and alerting
      rules on a Kubernetes cluster.
    digest: "%[3]x"
    home: https://charts.example/%[1]s
    icon: https://charts.example/icons/%[1]s.png
    keywords:
    - monitoring
    - metrics
    - operator
    kubeVersion: '>=1.25.0-0'
    maintainers:
    - email: charts@example.com
      name: chart-maintainers
      url: https://git.example/charts
    name: "%[1]s"
    sources:
    - https://git.example/charts/%[1]s
    type: application
    urls:
    - charts/%[1]s-0.0.0-%[2]d.tgz
    version: 0.0.0-%[2]d
`
