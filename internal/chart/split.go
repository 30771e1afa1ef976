package chart

import (
	"iter"
	"strings"
)

// helmSplit cuts text as releaseutil.SplitManifests does, quirks included,
// without its regular expression, which is slow on large files.
func helmSplit(text string) []string {
	const blank = " \t\n\f\r"
	text = strings.TrimSpace(text)
	if rest, ok := strings.CutPrefix(text, "---"); ok {
		text = strings.TrimLeft(rest, blank)
	}
	var docs []string
	for text != "" {
		doc, rest, _ := strings.Cut(text, "\n---")
		if doc != "" {
			docs = append(docs, strings.TrimSpace(doc))
		}
		text = strings.TrimLeft(rest, blank)
	}
	return docs
}

// span is a part of a text.
type span struct{ Start, End int }

func (s span) in(text string) string { return text[s.Start:s.End] }

func (s span) covers(inner span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// yamlDocuments finds the documents of a YAML stream that hold more than comments.
func yamlDocuments(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		start, at, filled := 0, 0, false
		for line := range strings.Lines(text) {
			content := line
			if isMarker(line) {
				if filled && !yield(span{start, at}) {
					return
				}
				content = strings.TrimLeft(line[len("---"):], " \t\r\n")
				start, filled = at+len(line)-len(content), false
			}
			filled = filled || hasContent(content)
			at += len(line)
		}
		if filled {
			yield(span{start, at})
		}
	}
}

// isMarker reports whether line starts or ends a document.
func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) &&
		(len(line) == 3 || strings.Contains(" \t\r\n", line[3:4]))
}

// hasContent is false for blank lines, comments and directives.
func hasContent(line string) bool {
	text := strings.TrimLeft(line, " \t\r\n\uFEFF")
	return text != "" && text[0] != '#' && line[0] != '%'
}
