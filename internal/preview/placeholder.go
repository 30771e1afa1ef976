package preview

import (
	"encoding/json"
	"strconv"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Placeholder stands for a string that is not known until the apply. It passes for a name, a label and a host.
const Placeholder = "known-after-apply"

// FillUnknown copies v with a placeholder for each source.Unknown. Where old has a value at that place, the placeholder
// is another value of its type, so that the chart accepts it and the fields that depend on it show as changed.
func FillUnknown(v, old any) any {
	return values.Map(v, func(p values.Path, item any) any {
		if item == (source.Unknown{}) {
			return values.Map(values.At(old, p), otherThan)
		}
		return item
	})
}

func otherThan(_ values.Path, old any) any {
	switch old := old.(type) {
	case bool:
		return !old
	case json.Number:
		number, _ := old.Float64()
		return json.Number(strconv.FormatFloat(number+1, 'f', -1, 64))
	default:
		return Placeholder
	}
}

// PlannedSources decodes a list of values sources, once it has put placeholders into its revisions and inline values.
// placeholders is set if it did so for a value. Whatever else is unknown gives ErrNotKnownYet.
func PlannedSources(list any, old values.Tree) (sources []source.Source, placeholders bool, err error) {
	entries, _ := list.([]any)
	for _, entry := range entries {
		fields, _ := entry.(values.Tree)
		for name, field := range fields {
			object, isTree := field.(values.Tree)
			switch {
			// The old values give the types only where the inline ones start at the top.
			case name == "inline" && isTree && fields["under"] == nil:
				fields[name] = FillUnknown(field, old)
			case name == "inline" && (fields["target_path"] != nil || fields["targetPath"] != nil || fields["under"] != nil):
				fields[name] = FillUnknown(field, nil)
			case isTree && object["revision"] == source.Unknown{}:
				object["revision"] = Placeholder
			}
			placeholders = placeholders || name == "inline" && HasUnknown(field)
		}
	}
	if HasUnknown(list) {
		return nil, false, ErrNotKnownYet
	}
	sources, err = source.Decode("values_sources", list)
	return sources, placeholders, err
}

// HasUnknown reports whether there is a source.Unknown anywhere in v.
func HasUnknown(v any) (found bool) {
	values.Walk(v, func(_ values.Path, v any) { found = found || v == source.Unknown{} })
	return found
}
