package preview

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// distinctive is the length from which a marked text is found inside another.
const distinctive = 6

// Disclosure lets a preview show values. It is for a caller that knows which of them are sensitive.
type Disclosure struct {
	// Unknown holds the placeholders.
	Sensitive, Unknown Marked
}

// Marked finds values again by their text, whichever way they took into a chart.
// A short number, a boolean and a key are too common for that, so each has an entry that begins with a key and a NUL.
type Marked map[string]bool

// Add marks v, which stands under key, and all in it. Unless short is set, it passes over what is not distinctive.
func (m Marked) Add(key string, v any, short bool) {
	eachScalar(key, v, func(key string, v any) {
		_, isText := v.(string)
		switch text := fmt.Sprint(v); {
		case v != nil && len(text) >= distinctive:
			m[text] = true
		case !short || text == "":
		case v == nil:
			m[key+"\x00"] = true
		// An inline source can go under any key.
		case isText || key == "inline":
			m[text] = true
		default:
			m[key+"\x00"+text] = true
		}
	})
}

// holds reports whether anything in v is marked.
func (m Marked) holds(key string, v any) (found bool) {
	eachScalar(key, v, func(key string, v any) {
		text := fmt.Sprint(v)
		found = found || v != nil && (m[text] || m[key+"\x00"+text])
		for marked := range m {
			found = found || len(marked) >= distinctive && strings.Contains(text, marked)
		}
	})
	return found
}

func (m Marked) holdsKey(key string) bool { return m[key+"\x00"] || m.holds("", key) }

// Hide takes the distinctive texts out of a message.
func (m Marked) Hide(message string) string {
	return redact.Hide(message, slices.DeleteFunc(slices.Collect(maps.Keys(m)), func(text string) bool { return len(text) < distinctive }))
}

// setBy matches the name of a source in a finding.
var setBy = regexp.MustCompile(`\(set by [^)]*`)

// HideInNote is Hide for an Outcome's note. Our own words stay: to hide one would garble the note, and tell that it is a sensitive value.
func (m Marked) HideInNote(note string) string {
	return setBy.ReplaceAllStringFunc(mapForeign(note, func(_, text string) string { return m.Hide(text) }), m.Hide)
}

// Among keeps what occurs in the names. It is for a sentence of ours that can quote nothing else.
func (m Marked) Among(names ...string) Marked {
	all := strings.Join(names, "\n")
	found := maps.Clone(m)
	maps.DeleteFunc(found, func(text string, _ bool) bool { return !strings.Contains(all, text) })
	return found
}

// eachScalar visits each key with nil, and each scalar with the nearest key above it. Text may be YAML, so it looks into that too.
func eachScalar(key string, v any, visit func(key string, v any)) {
	switch v := v.(type) {
	case nil, source.Unknown:
	case values.Tree:
		for key, item := range v {
			visit(key, nil)
			eachScalar(key, item, visit)
		}
	case []any:
		for _, item := range v {
			eachScalar(key, item, visit)
		}
	default:
		visit(key, v)
		if text, isText := v.(string); isText {
			documents, _ := values.Documents([]byte(text))
			eachScalar(key, slices.DeleteFunc(documents, func(d any) bool { return d == text }), visit)
		}
	}
}

// conceal leaves in changes only the values that a render without the secret and the unknown ones gives too.
func (r *redactor) conceal(ctx context.Context, changes []diff.Change) {
	witness := r.renders
	witness.Old = r.renders.OldAgain
	witness.New = r.renders.NewAgain
	if r.secret || r.unknown {
		witness.New = r.renderMasked(ctx, r.sources[:len(r.next.inputs)]...)
	}
	if r.secret {
		witness.Old = r.renderMasked(ctx, r.sources[len(r.next.inputs):]...)
	}
	mark := "(generated)"
	switch {
	case r.secret && r.unknown:
		mark = "(hidden, or known after apply)"
	case r.secret:
		mark = values.Hidden
	case r.unknown:
		mark = "(known after apply)"
	case slices.Equal(witness.New, r.renders.New):
		// The witnesses would confirm everything, so only Secrets are left to conceal.
		changes = slices.DeleteFunc(slices.Clone(changes), func(c diff.Change) bool { return c.Kind != "Secret" })
	}
	diff.Conceal(changes, witness, r.cluster.ClusterScoped, mark)
}
