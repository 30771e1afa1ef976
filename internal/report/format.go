package report

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"sigs.k8s.io/yaml"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

const (
	// maxComment leaves some of GitHub's 65,536 characters for the last sentence, and for what a workflow adds.
	maxComment = 64_000
	// minShare is the least that a block gets of a comment, if it is shown at all.
	minShare = 2000
	maxLine  = 500
)

// block is a title and lines that begin as those of a diff do.
type block struct {
	title, body string
}

// blocks has one for the failures and notes, and one for each group of Applications that differ only in the names of their objects.
func (r *Report) blocks() []block {
	blocks := []block{{r.Summary, prefixed("! ", r.Failures...) + prefixed("# ", r.Notes...)}}
	var groups [][]Application
	indexes := map[string]int{}
	for _, app := range r.Applications {
		nameless := Application{Status: app.Status, Verdicts: app.Verdicts, Notes: app.Notes, Objects: slices.Clone(app.Objects)}
		for i := range nameless.Objects {
			nameless.Objects[i].Namespace = ""
			nameless.Objects[i].Name = ""
		}
		key := nameless.Status + nameless.body()
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], app)
	}
	for _, group := range groups {
		b := block{group[0].Name + ": " + group[0].Status, group[0].body()}
		for _, v := range group[0].Verdicts {
			b.title += ", " + string(v.State)
		}
		var others []string
		for _, app := range group[1:] {
			others = append(others, app.Name)
		}
		if others != nil {
			b.title += fmt.Sprintf(" (and %d more alike)", len(others))
			b.body = prefixed("# ", "The same, but for the names of the objects: "+strings.Join(others, ", ")) + b.body
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (a Application) body() string {
	var body strings.Builder
	for _, v := range a.Verdicts {
		body.WriteString(prefixed("! ", fmt.Sprintf("%s (%s): %s. %s", v.State, v.Object, v.Reason, v.Fix)))
	}
	body.WriteString(prefixed("! ", a.Notes...))
	for _, o := range a.Objects {
		body.WriteString(prefixed("@@ ", fmt.Sprintf("%s %s: %s%s @@", o.Kind, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"), o.Action, when(o.Hook, ", a hook"))))
		for _, f := range o.Fields {
			body.WriteString(prefixed("  ", f.Path+when(f.RestartsPods, " (restarts pods)")))
			body.WriteString(lineDiff(asText(f.Before), asText(f.After)))
		}
		body.WriteString(prefixed("! generated anew in each render: ", o.Generated...))
	}
	if a.IgnoreDifferences != nil {
		policy := values.Tree{"syncOptions": []string{"RespectIgnoreDifferences=true"}}
		spec, _ := yaml.Marshal(values.Tree{"ignoreDifferences": a.IgnoreDifferences, "syncPolicy": policy})
		body.WriteString("# To keep the generated fields as they are, even when a value in them changes, add to the Application's spec:\n")
		body.WriteString(prefixed("  ", string(spec)))
	}
	return body.String()
}

func lineDiff(before, after []byte) string {
	// Two values can be hidden alike.
	if bytes.Equal(before, after) {
		return prefixed("-   ", string(before)) + prefixed("+   ", string(after))
	}
	_, parts, _ := strings.Cut(string(diff.Diff("", before, "", after)), "@@\n")
	var out strings.Builder
	for line := range strings.Lines(partHead.ReplaceAllString(parts, " …")) {
		out.WriteString(prefixed(line[:1]+"   ", line[1:]))
	}
	return out.String()
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// asText gives text of several lines as it stands, and all else as YAML.
func asText(v any) (text []byte) {
	switch v := v.(type) {
	case nil:
	case values.Tree:
		text, _ = values.Encode(v)
	case []any:
		text, _ = values.Encode(v)
	default:
		if lines := values.TextAt(v); strings.Contains(lines, "\n") {
			return []byte(lines + "\n")
		}
		return bytes.TrimPrefix(asText([]any{v}), []byte("- "))
	}
	return text
}

// prefixed begins each line of the texts with prefix. It spells out the characters that could steer a terminal, or hide text.
func prefixed(prefix string, texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		for line := range strings.Lines(text) {
			out.WriteString(prefix + unprintable.ReplaceAllStringFunc(strings.TrimSuffix(line, "\n"), strconv.QuoteToASCII) + "\n")
		}
	}
	return out.String()
}

var (
	unprintable = regexp.MustCompile(`[^\PC\t]`)
	partHead    = regexp.MustCompile(`(?m)^@@.*`)
	backticks   = regexp.MustCompile("`+")
	colours     = map[byte]string{'-': "31", '+': "32", '!': "33", '@': "36", '#': "2", ' ': "0"}
)

// Text is for a terminal or a log.
func (r *Report) Text(colour bool) string {
	var out strings.Builder
	for _, b := range r.blocks() {
		for line := range strings.Lines(prefixed("", b.title) + b.body) {
			if colour {
				line = "\x1b[" + cmp.Or(colours[line[0]], "1") + "m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n"
			}
			out.WriteString(line)
		}
		out.WriteString("\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Markdown is for a pull request's comment. All that comes from outside stands in a code block, or is escaped.
func (r *Report) Markdown() string {
	blocks := r.blocks()
	out := "### helmbridge" + when(r.Failures != nil, ": failed") + "\n\n" + r.Summary + "\n\n" + fenced(blocks[0].body, 4*minShare)
	for i, b := range blocks[1:] {
		left := len(blocks) - 1 - i
		head := "<details><summary>" + html.EscapeString(strings.TrimSpace(prefixed("", b.title))) + "</summary>\n\n"
		folded := head + fenced(b.body, max((maxComment-len(out))/left-len(head)-maxLine, minShare)) + "</details>\n\n"
		if len(out)+len(folded) > maxComment {
			return out + fmt.Sprintf("Left out for lack of room: %d more Applications or groups of them. `--format text` has all.\n", left)
		}
		out += folded
	}
	return out
}

// fenced shows as many lines as fit into room, between fences that no line can close.
func fenced(body string, room int) string {
	var shown strings.Builder
	for line := range strings.Lines(body) {
		if len(line) > maxLine {
			line = strings.ToValidUTF8(line[:maxLine], "") + " … (the rest of this line is left out)\n"
		}
		if shown.Len()+len(line) > room {
			fmt.Fprintf(&shown, "# Left out for lack of room: %d lines. --format text has all.\n", strings.Count(body, "\n")-strings.Count(shown.String(), "\n"))
			break
		}
		shown.WriteString(line)
	}
	fence := slices.Max(append(backticks.FindAllString(shown.String(), -1), "``")) + "`"
	return when(body != "", fence+"diff\n"+shown.String()+fence+"\n\n")
}
