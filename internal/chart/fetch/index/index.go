// Package index finds a chart in the index of a classic Helm repository.
//
// For any index that Helm loads, Find picks the release that Helm picks. It
// also takes some that Helm refuses, such as those with unknown fields.
//
// Decoding a large index takes seconds and thirty times its size in memory. So
// an index in the block layout that generators write is only cut up by its
// indentation, and Find decodes the one release that it needs. Any other
// layout is decoded whole, once.
package index

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Release is one version of a chart.
type Release struct {
	Version string
	URLs    []string
	Digest  string
}

// Index is safe for concurrent use.
type Index struct {
	// blocks is each chart's YAML, key included, if the layout allowed cutting.
	blocks map[string][]byte
	// lists is each chart's JSON, if the index is JSON.
	lists map[string]json.RawMessage
	// whole decodes all of a YAML index, and is nil for JSON.
	whole func() (map[string][]*entry, error)
}

type document[Releases any] struct {
	APIVersion string              `json:"apiVersion"`
	Entries    map[string]Releases `json:"entries"`
}

func (d document[Releases]) check(decodeErr error) error {
	if decodeErr != nil {
		return fmt.Errorf("not a repository index: %w", decodeErr)
	}
	if d.APIVersion == "" {
		return errors.New("not a repository index: it has no apiVersion")
	}
	return nil
}

// Parse reads an index in YAML or JSON. It keeps data, which must not change.
func Parse(data []byte) (*Index, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		var doc document[json.RawMessage]
		if json.Unmarshal(data, &doc) == nil {
			return &Index{lists: doc.Entries}, doc.check(nil)
		}
	}
	index := &Index{blocks: cutCharts(data), whole: sync.OnceValues(func() (map[string][]*entry, error) {
		var doc document[[]*entry]
		err := yaml.Unmarshal(data, &doc)
		return doc.Entries, doc.check(err)
	})}
	if index.blocks == nil {
		if _, err := index.whole(); err != nil {
			return nil, err
		}
	}
	return index, nil
}

// Find returns the release of the named chart that has exactly this version,
// or else the newest in this range. An empty version excludes pre-releases.
func (x *Index) Find(name, version string) (Release, error) {
	wanted, err := parseConstraint(version)
	if err != nil {
		return Release{}, err
	}
	found := findInBlock(x.blocks[name], wanted)
	if found == nil {
		entries, err := x.entries(name)
		if err != nil {
			return Release{}, err
		}
		entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.valid() })
		versions := make([]string, len(entries))
		for i, e := range entries {
			versions[i] = e.Version
		}
		i, err := wanted.pick(versions)
		if err != nil {
			return Release{}, err
		}
		found = entries[i]
	}
	return Release{Version: found.Version, URLs: found.URLs, Digest: found.Digest}, nil
}

func (x *Index) entries(name string) ([]*entry, error) {
	if x.whole == nil {
		list, ok := x.lists[name]
		if !ok {
			return nil, noSuchChart(name, x.lists)
		}
		var entries []*entry
		if err := json.Unmarshal(list, &entries); err != nil {
			return nil, fmt.Errorf("the index's entries for the chart are malformed: %w", err)
		}
		return entries, nil
	}
	if x.blocks != nil {
		block, ok := x.blocks[name]
		if !ok {
			return nil, noSuchChart(name, x.blocks)
		}
		var alone map[string][]*entry
		if yaml.Unmarshal(block, &alone) == nil && len(alone) == 1 {
			return alone[name], nil
		}
		// The block may use an anchor from another.
	}
	all, err := x.whole()
	if err != nil {
		return nil, err
	}
	entries, ok := all[name]
	if !ok {
		return nil, noSuchChart(name, all)
	}
	return entries, nil
}

// ErrNoChart is the failure of a name that the index does not list.
var ErrNoChart = errors.New("the repository has no chart of that name")

func noSuchChart[Releases any](name string, charts map[string]Releases) error {
	if hint := values.DidYouMean(name, slices.Sorted(maps.Keys(charts))); hint != "" {
		return fmt.Errorf("%w.%s", ErrNoChart, hint)
	}
	return ErrNoChart
}
