package chart

import (
	"maps"
	"slices"
	"sort"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/releaseutil"
	"pgregory.net/rapid"
)

func checkSplit(t interface{ Fatalf(string, ...any) }, text string) {
	byKey := releaseutil.SplitManifests(text)
	keys := slices.Collect(maps.Keys(byKey))
	sort.Sort(releaseutil.BySplitManifestsOrder(keys))
	var want []string
	for _, key := range keys {
		want = append(want, byKey[key])
	}
	if got := helmSplit(text); !slices.Equal(got, want) {
		t.Fatalf("%q: got %q, Helm gives %q", text, got, want)
	}
}

func TestSplitMatchesHelm(t *testing.T) {
	piece := rapid.SampledFrom([]string{"---", "\n---", "-", "\n", "\r\n", " ", "\t", "\f", "\v", "\u00a0", "\u0085", "a", "#", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOf(piece), 50, 50).Draw(t, "texts") {
			checkSplit(t, strings.Join(pieces, ""))
		}
	})
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"", "---", "a\n---\n---\nb", "---\n\v\n---\na", "a \r\n--- b\n----c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkSplit(t, text) })
}

func FuzzPlainHead(f *testing.F) {
	for _, seed := range []string{
		"", "# comment", "text", "[a]", "kind: A", "kind: 1", "kind: [A]", "Kind: A", "\u212aind: A", "apiVersion: {}",
		"kind: !!binary /w==", "kind: 2001-01-01", "kind: !!timestamp 2001-01-01", "a: .nan", "a: {1: b}", "a: {~: b}", "a: *b",
		"metadata: a", "metadata: {name: [a]}", "metadata: {Name: [a]}", "metadata: {annotations: [a]}", "metadata: {annotations: {a: [b]}}",
		"metadata: {annotations: {helm.sh/hook: test}}", "metadata: {annotations: {helm.sh/hook: }}", "metadata: {annotations: {helm.sh/hook: 1}}",
		"a: &a {kind: A}\n<<: *a", "kind: A\nkind: B", "a: " + strings.Repeat("[", 10000) + strings.Repeat("]", 10000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := plainHead(text); ok {
			if want, err := helmHead(text); err != nil || got != want {
				t.Errorf("got %+v, Helm gives %+v and error %v", got, want, err)
			}
		}
	})
}
