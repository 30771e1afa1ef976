package appset

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Origin is the file that an Entry comes from. It is empty for an element of a list alone.
type Origin struct{ Address, Key string }

func (o Origin) String() string {
	if o.Key == "" {
		return "a generator"
	}
	return "the key " + o.Key
}

// Entry is one Application, or a Fault. While there is a Fault, the controller deletes no Application of the set.
type Entry struct {
	Origin
	// Generator is the index of the top-level generator.
	Generator int
	// Name and Manifest are empty if the Fault is in the file or the template.
	Name     string
	Manifest json.RawMessage `json:",omitempty"`
	Fault    string
}

// Result is what an ApplicationSet generates.
type Result struct {
	Entries []Entry
	// Unknown holds, by its index, each generator whose entries are missing, with the part of it that cannot be evaluated.
	Unknown map[int]string
}

// ByName holds the entries that have a name.
func (r Result) ByName() map[string]Entry {
	named := map[string]Entry{}
	for _, entry := range r.Entries {
		if entry.Name != "" {
			named[entry.Name] = entry
		}
	}
	return named
}

// Fails reports whether an entry has a Fault.
func (r Result) Fails() bool {
	return slices.ContainsFunc(r.Entries, func(entry Entry) bool { return entry.Fault != "" })
}

// Unrendered reports whether a Fault hides names that a key gives. One that is of no key hides all.
func (r Result) Unrendered(key string) bool {
	return slices.ContainsFunc(r.Entries, func(entry Entry) bool { return entry.Manifest == nil && (entry.Key == key || entry.Key == "") })
}

// Faults words all that makes the controller report an error: the entries' faults and the Duplicates.
func (r Result) Faults() (faults []string) {
	for _, entry := range r.Entries {
		if entry.Fault != "" {
			faults = append(faults, fmt.Sprintf("%s: %s", entry.Origin, entry.Fault))
		}
	}
	return append(slices.Compact(faults), r.Duplicates()...)
}

// Duplicates words each pair of entries that give one name.
func (r Result) Duplicates() (pairs []string) {
	first := map[string]Origin{}
	for _, entry := range r.Entries {
		if other, taken := first[entry.Name]; taken && entry.Name != "" {
			pairs = append(pairs, fmt.Sprintf("%s and %s give two Applications the same name", other, entry.Origin))
		} else {
			first[entry.Name] = entry.Origin
		}
	}
	return slices.Compact(pairs)
}
