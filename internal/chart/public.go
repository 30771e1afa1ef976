package chart

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// doubtful picks the texts that may derive from a secret: those with a word
// that a secret holds, or that neither the chart nor a plain value does.
func (c *call) doubtful(texts []string) map[string]bool {
	unproven := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			unproven[word] = true
		}
	}
	suspect := map[string]bool{}
	for _, secret := range c.secrets() {
		for word := range words(secret) {
			if unproven[word] {
				suspect[word] = true
			}
		}
	}
	for text := range c.publicTexts() {
		if len(unproven) == 0 {
			break
		}
		for word := range words(text) {
			delete(unproven, word)
		}
	}
	maps.Copy(suspect, unproven)
	// These name the release in every message, even if a secret repeats them.
	for word := range words(c.Name + " " + c.Namespace + " " + c.Chart.Name) {
		delete(suspect, word)
	}
	doubtful := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			if suspect[word] {
				doubtful[text] = true
			}
		}
	}
	return doubtful
}

// words yields the runs of letters and digits in text, in lower case.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) })
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// secrets lists the values that Masked hides, and all that lookups have returned.
func (c *call) secrets() []string {
	var secrets []string
	if c.Masked != nil {
		secrets = differing(nil, c.Values, c.Masked)
	}
	for _, found := range c.host.found {
		secrets = differing(secrets, found, nil)
	}
	return secrets
}

// differing appends the strings and numbers in v that other lacks at the same place.
func differing(list []string, v, other any) []string {
	switch v := v.(type) {
	case values.Tree:
		tree, _ := other.(values.Tree)
		for key, item := range v {
			list = differing(list, item, tree[key])
		}
	case []any:
		items, _ := other.([]any)
		for i, item := range v {
			var counterpart any
			if i < len(items) {
				counterpart = items[i]
			}
			list = differing(list, item, counterpart)
		}
	case string:
		if other != v {
			list = append(list, v)
		}
	case json.Number:
		if other != v {
			list = append(list, v.String())
		}
	}
	return list
}

// publicTexts yields all the input that is known not to be secret.
func (c *call) publicTexts() iter.Seq[string] {
	return func(yield func(string) bool) {
		plain := c.plainValues()
		texts := slices.Concat([]string{c.Name, c.Namespace}, c.ExtraManifests, keysOf(nil, plain), differing(nil, plain, nil))
		for _, text := range texts {
			if !yield(text) {
				return
			}
		}
		// Names stand at the top of a file, so the bulk of large ones is seldom needed.
		files := unpacked(c.Chart.Files)
		slices.SortFunc(files, func(a, b fetch.File) int { return len(a.Data) - len(b.Data) })
		top := func(f fetch.File) int { return bytes.LastIndexByte(f.Data[:min(len(f.Data), 1024)], '\n') + 1 }
		for _, f := range files {
			if !yield(string(f.Data[:top(f)])) {
				return
			}
		}
		for _, f := range files {
			if !yield(string(f.Data[top(f):])) {
				return
			}
		}
	}
}

func keysOf(list []string, v any) []string {
	switch v := v.(type) {
	case values.Tree:
		for key, item := range v {
			list = keysOf(append(list, key), item)
		}
	case []any:
		for _, item := range v {
			list = keysOf(list, item)
		}
	}
	return list
}

// unpacked replaces each subchart archive in files with its contents.
func unpacked(files []fetch.File) []fetch.File {
	var all []fetch.File
	for _, f := range files {
		if path.Ext(f.Name) != ".tgz" || path.Base(path.Dir(f.Name)) != "charts" {
			all = append(all, f)
			continue
		}
		// An archive that cannot be read adds no text, which errs towards hiding.
		inner, _ := loader.LoadArchiveFiles(bytes.NewReader(f.Data))
		for _, file := range inner {
			all = append(all, unpacked([]fetch.File{{Name: file.Name, Data: file.Data}})...)
		}
	}
	return all
}
