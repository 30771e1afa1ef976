package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	// distinctive is the length from which a value is hidden even inside a longer word.
	distinctive = 6
	// maxMessage cuts short the message of a recursion, which repeats for every level.
	maxMessage = 4000
)

var (
	// quotation finds the pieces of their input that the YAML and template parsers quote.
	quotation = regexp.MustCompile("'([^'\\s]{3,})'|\"([^\"\\s]{3,})\"|`([^`]{3,}?)(?:\\.\\.\\.)?`")
	// location finds file:line:column, which stays readable even if a value such as "3" occurs in it.
	location = regexp.MustCompile(`/templates/[^\s:]+(?::\d+){0,2}|\bline \d+`)
)

// Scrub hides the user's strings in a message, since any of them may be
// sensitive without our knowing. Those that the chart itself holds stay.
func (in Inputs) Scrub(message string) string {
	files := Unpacked(in.Files)
	public := func(text string) bool {
		return text == in.ReleaseName || text == in.Namespace ||
			slices.ContainsFunc(files, func(f helm.File) bool { return bytes.Contains(f.Data, []byte(text)) })
	}
	given := slices.DeleteFunc(helm.Strings(nil, in.PlainValues()), func(s string) bool { return s == values.Hidden })

	var hide []span
	for _, value := range given {
		for _, text := range pieces(value) {
			var at []span
			for _, form := range forms(text) {
				at = append(at, occurrences(message, form)...)
			}
			if len(at) > 0 && !public(text) {
				hide = append(hide, at...)
			}
		}
	}
	for _, match := range quotation.FindAllStringSubmatchIndex(message, -1) {
		group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
		at := span{match[group], match[group+1]}
		text := message[at.Start:at.End]
		holds := func(value string) bool { return strings.Contains(value, text) }
		if !omitted(message).covers(at) && slices.ContainsFunc(given, holds) && !public(text) {
			hide = append(hide, at)
		}
	}
	return redactSpans(message, hide)
}

// Hide hides each of texts in a message; a short one only where it stands alone.
func Hide(message string, texts []string) string {
	var hide []span
	for _, text := range texts {
		if text != "" {
			hide = append(hide, occurrences(message, text)...)
		}
	}
	return redactSpans(message, hide)
}

// span is a part of a message.
type span struct{ Start, End int }

func (s span) covers(inner span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// omitted is the middle of a message that is too long to show whole. It need not be searched.
func omitted(message string) span {
	if len(message) <= maxMessage {
		return span{}
	}
	return span{maxMessage / 2, len(message) - maxMessage/2}
}

// forms are the ways in which templates and their errors commonly print text.
func forms(text string) []string {
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // A string always has a JSON form.
	return slices.Compact([]string{
		text, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]), base64.StdEncoding.EncodeToString([]byte(text)),
	})
}

// pieces are a value and each of its longer lines, since a template may trim or indent it.
func pieces(value string) []string {
	if strings.TrimSpace(value) == "" {
		return nil
	}
	all := []string{value}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if line != value && len(line) >= distinctive {
			all = append(all, line)
		}
	}
	return all
}

// occurrences finds text in message. A short text counts only where it stands alone.
func occurrences(message, text string) []span {
	middle := omitted(message)
	if middle.End-middle.Start <= 2*len(text) {
		return occurrencesIn(message, span{0, len(message)}, text)
	}
	return slices.Concat(
		occurrencesIn(message, span{0, middle.Start + len(text)}, text),
		occurrencesIn(message, span{middle.End - len(text), len(message)}, text))
}

func occurrencesIn(message string, part span, text string) []span {
	var found []span
	for from := part.Start; ; {
		i := strings.Index(message[from:part.End], text)
		if i < 0 {
			return found
		}
		at := span{from + i, from + i + len(text)}
		before, _ := utf8.DecodeLastRuneInString(message[:at.Start])
		after, _ := utf8.DecodeRuneInString(message[at.End:])
		if len(text) >= distinctive || (!isWordRune(before) && !isWordRune(after)) {
			found = append(found, at)
		}
		from = at.End
	}
}

// redactSpans shortens message and replaces its spans, which may overlap, except those inside a location.
func redactSpans(message string, hide []span) string {
	locations := location.FindAllStringIndex(message, maxMessage)
	middle := omitted(message)
	if middle != (span{}) {
		hide = append(hide, middle)
	}
	slices.SortFunc(hide, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done := 0
	for _, at := range hide {
		inside := func(l []int) bool { return span{l[0], l[1]}.covers(at) }
		if at.End-at.Start < distinctive && slices.ContainsFunc(locations, inside) {
			continue
		}
		if at.Start >= done {
			mark := values.Hidden
			if at == middle {
				mark = " … "
			}
			out.WriteString(message[done:at.Start] + mark)
		}
		done = max(done, at.End)
	}
	return strings.ToValidUTF8(out.String()+message[done:], "")
}
