package index

import (
	"bytes"
	"iter"
)

// line is a line of YAML that is neither blank nor a comment.
type line struct {
	start, indent int
	// text is without indentation and trailing blanks.
	text []byte
}

func (l line) isItem() bool {
	return l.text[0] == '-' && (len(l.text) == 1 || l.text[1] == ' ')
}

func lines(data []byte) iter.Seq[line] {
	return func(yield func(line) bool) {
		for start := 0; start < len(data); {
			from := start
			for from < len(data) && data[from] == ' ' {
				from++
			}
			length, breakSize := untilBreak(data[from:])
			text := bytes.TrimRight(data[from:from+length], " \t")
			if len(text) > 0 && text[0] != '#' && !yield(line{start, from - start, text}) {
				return
			}
			start = from + length + breakSize
		}
	}
}

// untilBreak knows all of YAML 1.1's line breaks, as generators emit them raw.
func untilBreak(data []byte) (length, breakSize int) {
	for i, c := range data {
		if c > '\r' && c < 0xC2 {
			continue
		}
		for _, lineBreak := range [...]string{"\n", "\r", "\u0085", "\u2028", "\u2029"} {
			if c == lineBreak[0] && bytes.HasPrefix(data[i:], []byte(lineBreak)) {
				return i, len(lineBreak)
			}
		}
	}
	return len(data), 0
}
