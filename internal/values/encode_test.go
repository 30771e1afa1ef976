package values

import (
	"encoding/json"
	"flag"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chartutil"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Flags on the command line come later, and win.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

var (
	fragments = []string{
		"012345678901", "no", "On", "y", "~", "null", "Null", "1.10", "1234e56", "0x1f", "1_000", "1:30", ".inf", "2024-01-02", "<<", "=",
		"a", "a.b", "a:", ": ", " #", "- ", "---", "...", "{{", "*", "&", "!", "%", "@", "|", ">", "'", `"`, `\`, " ", "\t", "\n", "\r\n",
		"\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff", "é", "😀", "-----BEGIN KEY-----\n", strings.Repeat("long ", 250),
	}
	anyText = rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 4), func(s []string) string { return strings.Join(s, "") }))
)

func anyTree(keys *rapid.Generator[string], depth int) *rapid.Generator[Tree] {
	return rapid.MapOfN(keys, anyValue(keys, depth), 0, 4)
}

func anyValue(keys *rapid.Generator[string], depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		anyText.AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.Int64(), func(n int64) any { return json.Number(strconv.FormatInt(n, 10)) }),
		rapid.Map(rapid.Float64(), func(f float64) any { return json.Number(strconv.FormatFloat(f, 'f', -1, 64)) }),
	}
	if depth > 0 {
		maps := anyTree(keys, depth-1).AsAny()
		choices = append(choices, maps, maps, maps, rapid.SliceOfN(anyValue(keys, depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestHelmReadsWhatWeWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(anyText, 3).Draw(t, "tree")
		text, err := Encode(tree)
		if err != nil {
			t.Fatal(err)
		}
		got, helmErr := chartutil.ReadValues(text)
		want, err := asHelmSees(tree)
		if diff := cmp.Diff(want, Tree(got)); diff != "" || err != nil || helmErr != nil {
			t.Fatalf("errors %v, %v; -written +read:\n%s\n%s", err, helmErr, diff, text)
		}
	})
}

func TestEncodeIsReadable(t *testing.T) {
	text, err := Encode(Tree{
		"role": "arn:aws:iam::1:role/x", "id": "012345678901", "big": json.Number("123456789012345678901234567890"),
		"pem": "-----BEGIN X-----\nAAAA\n-----END X-----\n", "on": nil, "empty": Tree{}, "list": []any{"no", true},
	})
	want := `big: 123456789012345678901234567890
empty: {}
id: "012345678901"
list:
  - "no"
  - true
"on": null
pem: |
  -----BEGIN X-----
  AAAA
  -----END X-----
role: arn:aws:iam::1:role/x
`
	if diff := cmp.Diff(want, string(text)); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}
