package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm4"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// MaybeSecret picks the texts that may derive from a secret: those with a word that a secret holds,
// or that neither the chart nor a plain value does.
func (in Inputs) MaybeSecret(texts []string) map[string]bool {
	unproven := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			unproven[word] = true
		}
	}
	suspect := map[string]bool{}
	for _, secret := range in.secrets() {
		for word := range words(secret) {
			if unproven[word] {
				suspect[word] = true
			}
		}
	}
	for text := range in.publicTexts() {
		if len(unproven) == 0 {
			break
		}
		for word := range words(text) {
			delete(unproven, word)
		}
	}
	maps.Copy(suspect, unproven)
	// These name the release in every message, even if a secret repeats them.
	for word := range words(in.ReleaseName + " " + in.Namespace + " " + in.ChartName) {
		delete(suspect, word)
	}
	picked := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			if suspect[word] {
				picked[text] = true
			}
		}
	}
	return picked
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// OnlyChartWords hides each word of a message that the chart does not hold, and so any value, however a template has encoded it.
func (in Inputs) OnlyChartWords(message string) string {
	chart := Inputs{Files: in.Files, ReleaseName: in.ReleaseName, Namespace: in.Namespace, Public: []string{values.Hidden}}
	foreign := chart.MaybeSecret(word.FindAllString(message, -1))
	return Hide(message, slices.Collect(maps.Keys(foreign)))
}

// words yields the runs of letters and digits in text, in lower case.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) })
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// secrets lists the values that Masked hides, and all that lookups have returned.
func (in Inputs) secrets() []string {
	var secrets []string
	if in.Masked != nil {
		secrets = differing(nil, in.Values, in.Masked)
	}
	for _, found := range in.LookedUp {
		secrets = differing(secrets, found, nil)
	}
	return secrets
}

// differing appends the strings and numbers in v that other lacks at the same place.
func differing(list []string, v, other any) []string {
	values.Walk(v, func(p values.Path, item any) {
		switch item.(type) {
		case string, json.Number:
			if values.At(other, p) != item {
				list = append(list, fmt.Sprint(item))
			}
		}
	})
	return list
}

// publicTexts yields all the input that is known not to be secret.
func (in Inputs) publicTexts() iter.Seq[string] {
	return func(yield func(string) bool) {
		plain := in.PlainValues()
		texts := slices.Concat([]string{in.ReleaseName, in.Namespace}, in.Public, differing(nil, plain, nil))
		values.Walk(plain, func(p values.Path, _ any) { texts = append(texts, p.LastKey()) })
		for _, text := range texts {
			if !yield(text) {
				return
			}
		}
		// Names stand at the top of a file, so the bulk of large ones is seldom needed.
		files := Unpacked(in.Files)
		slices.SortFunc(files, func(a, b helm.File) int { return len(a.Data) - len(b.Data) })
		top := func(f helm.File) int { return bytes.LastIndexByte(f.Data[:min(len(f.Data), 1024)], '\n') + 1 }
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

// Unpacked replaces each subchart archive in files with its contents.
func Unpacked(files []helm.File) []helm.File {
	var all []helm.File
	for _, f := range files {
		if path.Ext(f.Name) != ".tgz" || path.Base(path.Dir(f.Name)) != "charts" {
			all = append(all, f)
			continue
		}
		// An archive that cannot be read adds no text, which errs towards hiding.
		inner, _ := helm4.ReadArchive(bytes.NewReader(f.Data))
		all = append(all, Unpacked(inner)...)
	}
	return all
}
