package index

import (
	"bytes"
	"slices"

	"sigs.k8s.io/yaml"
)

// cutCharts returns each chart's block of lines, or nil if the layout is not
// plainly a block mapping under a top-level "entries:".
func cutCharts(data []byte) map[string][]byte {
	body, ok := cutEntries(data)
	if !ok {
		return nil
	}
	blocks := map[string][]byte{}
	var name string
	var start, indent int
	for l := range lines(body) {
		switch {
		case indent == 0:
			indent = l.indent
		case l.indent > indent, l.indent == indent && l.isItem():
			continue
		default:
			blocks[name] = body[start:l.start]
		}
		name, ok = chartName(l.text)
		if _, repeated := blocks[name]; !ok || repeated || l.indent != indent {
			return nil
		}
		start = l.start
	}
	if indent != 0 {
		blocks[name] = body[start:]
	}
	return blocks
}

// cutEntries returns the indented lines that follow "entries:".
func cutEntries(data []byte) ([]byte, bool) {
	from, to := -1, len(data)
	for l := range lines(data) {
		if l.indent > 0 {
			continue
		}
		if from >= 0 {
			to = l.start
			break
		}
		if string(bytes.TrimPrefix(l.text, []byte("\ufeff"))) == "entries:" {
			from = l.start + len(l.text)
		}
	}
	if from < 0 {
		return nil, false
	}
	// The parser confirms the cut: with a marker in place of those lines, it must find the marker in entries.
	var doc document[int]
	err := yaml.Unmarshal(slices.Concat(data[:from], []byte("\n marker: 1\n"), data[to:]), &doc)
	return data[from:to], doc.check(err) == nil && doc.Entries["marker"] == 1
}

func chartName(text []byte) (string, bool) {
	var alone map[string]any
	if bytes.HasPrefix(text, []byte("<<")) || text[0] == '{' || text[0] == '?' || yaml.Unmarshal(text, &alone) != nil {
		return "", false
	}
	for name := range alone {
		return name, true
	}
	return "", false
}
