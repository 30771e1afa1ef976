package values

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chartutil"
)

func parse(t testing.TB, text string) Tree {
	t.Helper()
	tree, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return tree
}

func asJSON(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// asHelmSees turns numbers into the float64 that templates get.
func asHelmSees(tree Tree) (out Tree, err error) {
	text, err := json.Marshal(tree)
	if err == nil {
		err = json.Unmarshal(text, &out)
	}
	return out, err
}

func TestParse(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"YAML 1.1 retypes scalars and keys": {"{country: NO, on: 1, v: 1.10, sha: 1234e56}", `{"country":false,"sha":1.234e+59,"true":1,"v":1.1}`},
		"a leading zero is octal":           {"id: 012345670123", `{"id":1402433619}`},
		"long integers keep their digits":   {"id: 9007199254740993", `{"id":9007199254740993}`},
		"dates stay text":                   {"d: 2024-01-02", `{"d":"2024-01-02"}`},
		"documents merge in order":          {"{a: 1, b: 1}\n---\n{b: 2}\n---\n# none\n", `{"a":1,"b":2}`},
		"a list of comments is null":        {"l:\n  # - a: 1\n", `{"l":null}`},
		"empty":                             {"", `{}`},
		"comments only":                     {"# nothing\n", `{}`},
		"BOM and CRLF":                      {"\ufeffa: 1\r\nb: |\r\n  x\r\n", `{"a":1,"b":"x\n"}`},
		"UTF-16":                            {"\xff\xfea\x00:\x00 \x001\x00", `{"a":1}`},
		"JSON indented with tabs":           {"{\n\t\"a\": [1, null]\n}", `{"a":[1,null]}`},
		"anchors and merges":                {"a: &x {k: 1}\nb: {<<: *x, j: 2}", `{"a":{"k":1},"b":{"j":2,"k":1}}`},
		"the last of a repeated key":        {"a: 1\na: 2", `{"a":2}`},
	} {
		if got := asJSON(t, parse(t, c.text)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestParseErrorsSayWhereButNotWhat(t *testing.T) {
	for text, want := range map[string]string{
		"- CANARY":                       "the top level is a list",
		"CANARY":                         "the top level is a string",
		"a: 1\n---\n- CANARY":            "document 2 is a list",
		"a: 1\nb: [CANARY\n":             "line 2",
		"a: 1\nb: *CANARY":               "line 2: an alias names no anchor",
		"a: &CANARY [*CANARY]":           "line 1: an anchor contains itself",
		"a: 1\nb: !!int CANARY":          "line 2: a value does not fit its tag",
		"a: 1\nb: {{ CANARY }}":          "line 2: a key is a map or a list",
		"a:\n\tb: CANARY":                "indent with spaces",
		"a: CANARY\xe9\n":                "save the file as UTF-8",
		"a:\u00a0CANARY\nb: 1":           "non-breaking space",
		"// CANARY\n{\"a\": 1}":          "a comment starts with #",
		"a: {b: .inf, c: CANARY}":        "a.b is infinite",
		"a: {~: CANARY}":                 "a has a key that Helm cannot read",
		"a: {1: CANARY, \"1\": CANARY2}": "a.1 is set twice",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%q: got %v, want %q and no value", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("{a: ", depth) + "1" + strings.Repeat("}", depth) }
	deepest := parse(t, nested(MaxDepth))
	if err := CheckLimits(deepest); err != nil {
		t.Error(err)
	}
	if err := CheckLimits(Tree{"a": deepest}); !errors.Is(err, ErrTooDeep) {
		t.Errorf("a deep tree: %v", err)
	}
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"depth":   {nested(MaxDepth + 1), ErrTooDeep},
		"size":    {"#" + strings.Repeat(" ", MaxSize), ErrTooLarge},
		"aliases": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 17) + "]", ErrTooLarge},
	} {
		if _, err := Parse([]byte(c.text)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	bomb := "a0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	if _, err := Parse([]byte(bomb)); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("an alias bomb: %v", err)
	}
}

func TestInexact(t *testing.T) {
	got := Inexact(parse(t, "{exact: 123456789012, edge: 9007199254740992, l: [9007199254740993], f: 0.1, s: '9007199254740993'}"))
	if fmt.Sprint(got) != "[l[0]]" {
		t.Errorf("got %v", got)
	}
}

// Whatever single document we accept, Helm reads the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: {y: no, 0x1f: 1_000, 1.50: ~}", "a: !!binary /w==", "a: &x [1e3, 0o7, 1:30]\nb: *x", "? a\n: >-\n x\n y"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		docs, _ := Documents(text)
		tree, err := Parse(text)
		if err != nil || len(docs) != 1 {
			return
		}
		want, helmErr := chartutil.ReadValues(text)
		got, err := asHelmSees(tree)
		if diff := cmp.Diff(Tree(want), got); diff != "" || err != nil || helmErr != nil {
			t.Errorf("errors %v, %v; -Helm +ours:\n%s", helmErr, err, diff)
		}
	})
}
