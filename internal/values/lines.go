package values

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Location is a place in YAML text.
type Location struct {
	Text []byte
	Path Path
}

// Below returns the place that is steps further down.
func (l Location) Below(steps ...Step) Location {
	return Location{l.Text, slices.Concat(l.Path, steps)}
}

// Lines finds keys in YAML text.
type Lines struct{ docs []*yaml.Node }

// NewLines indexes text. Text that is not YAML has no lines.
func NewLines(text []byte) Lines {
	var l Lines
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if decoder.Decode(&doc) != nil {
			return l
		}
		l.docs = append(l.docs, doc.Content...)
	}
}

// Of returns the line that sets p or, failing that, the nearest key above it; 0 if none does.
// A path may go on into YAML that a literal block holds as text.
func (l Lines) Of(p Path) int {
	line, deepest := 0, 1
	for _, n := range l.docs {
		for depth, step := range p {
			if n.Style == yaml.LiteralStyle && depth >= deepest {
				return n.Line + NewLines([]byte(n.Value)).Of(p[depth:])
			}
			var at *yaml.Node
			if at, n = child(n, step, 0); n == nil {
				break
			}
			if depth+1 >= deepest {
				line, deepest = at.Line, depth+1
			}
		}
	}
	return line
}

// child returns the node that marks step in n, and the value there.
func child(n *yaml.Node, step Step, merges int) (at, value *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if step.IsIndex && n.Kind == yaml.SequenceNode && step.Index < len(n.Content) {
		return n.Content[step.Index], n.Content[step.Index]
	}
	if step.IsIndex || n.Kind != yaml.MappingNode || merges > MaxDepth {
		return nil, nil
	}
	// The last setting wins, be it a key or a merge.
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		key, v := n.Content[i], n.Content[i+1]
		if key.Tag != "!!merge" {
			if keyIs(key, step.Key) {
				return key, v
			}
			continue
		}
		merged := []*yaml.Node{v}
		if v.Kind == yaml.SequenceNode {
			merged = v.Content
		}
		for _, m := range merged {
			if at, value = child(m, step, merges+1); value != nil {
				return at, value
			}
		}
	}
	return nil, nil
}

// keyIs also finds the keys that YAML 1.1 reads as booleans, such as on.
func keyIs(key *yaml.Node, name string) bool {
	if key.Value == name {
		return true
	}
	var b bool
	return key.Style == 0 && (name == "true" || name == "false") && key.Decode(&b) == nil && b == (name == "true")
}
