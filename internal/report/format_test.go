package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/russross/blackfriday/v2"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview/diff"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

func changing(name string, before, after any) Application {
	return Application{Name: "argocd/" + name, Status: "changes", Objects: []Object{
		{Action: "changed", ID: diff.ID{Kind: "ConfigMap", Namespace: name, Name: name}, Fields: []Field{{Path: "data.a", Before: before, After: after}}},
	}}
}

func TestEqualChangesAreGrouped(t *testing.T) {
	r := &Report{Summary: "Summary.", Applications: []Application{changing("a", "1", true), changing("b", "x", nil), changing("c", "1", true)}}
	const want = `Summary.

argocd/a: changes (and 1 more alike)
# The same, but for the names of the objects: argocd/c
@@ ConfigMap a/a: changed @@
  data.a
-   "1"
+   true

argocd/b: changes
@@ ConfigMap b/b: changed @@
  data.a
-   x
`
	if got := r.Text(false); got != want {
		t.Errorf("got\n%s", got)
	}
	testenv.Contains(t, r.Text(true), "\x1b[31m- x\x1b[0m", "\x1b[32m+ true\x1b[0m", "\x1b[1margocd/b: changes\x1b[0m")
}

func TestLongTextShowsOnlyWhatChanges(t *testing.T) {
	var lines string
	for i := range 30 {
		lines += fmt.Sprintf("line %d\n", i)
	}
	r := &Report{Summary: "Summary.", Applications: []Application{changing("a", lines, strings.NewReplacer(" 5\n", " five\n", " 25\n", " many\n").Replace(lines))}}
	testenv.Contains(t, r.Text(false), "data.a line 2 line 3 line 4 - line 5 + line five line 6 line 7 line 8 … line 22")
}

var ownTag = regexp.MustCompile(`</?(h3|p|pre|code|details|summary)( class="language-diff")?>`)

func TestValuesStayText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"`", "```", "\n", "\r", "~~~", "</details>", "<img src=x>", "[a](b)", "\x1b[2J", "\u202e", "\u009b", "# ", "@@", " ", "x"}
	text := func() (text string) {
		for range 1 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 500 {
		app := changing("a", text(), values.Tree{text(): text()})
		app.Notes = []string{text()}
		app.Objects[0].Name = text()
		app.Objects[0].Fields[0].Path = text()
		r := &Report{Summary: "Summary.", Failures: []string{text()}, Applications: []Application{app}}
		page := string(blackfriday.Run([]byte(r.Markdown()), blackfriday.WithExtensions(blackfriday.FencedCode)))
		if strings.Contains(ownTag.ReplaceAllString(page, ""), "<") || strings.Count(page, "<pre>") != 2 || strings.Count(page, "</details>") != 1 {
			t.Fatalf("%q became %s", r.Markdown(), page)
		}
		if strings.ContainsAny(r.Text(false), "\r\x1b\u202e\u009b") {
			t.Fatalf("%q can steer a terminal", r.Text(false))
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, applications := range []int{1, 3, 40, 1000} {
		r := &Report{Summary: "Summary."}
		for i := range applications {
			line := strings.Repeat([]string{"`", "é", "<"}[random.IntN(3)], 1+random.IntN(700))
			r.Applications = append(r.Applications, changing(fmt.Sprint("app", i), fmt.Sprint(i), strings.Repeat(line+"\n", 1+40_000/applications/(1+len(line)/20))))
			r.Failures = append(r.Failures, fmt.Sprint("app", i, " fails"))
		}
		got := r.Markdown()
		if len(got) >= 65536 || !utf8.ValidString(got) || strings.Count(got, "<details>") != strings.Count(got, "</details>") {
			t.Errorf("%d Applications give %d bytes, or broken ones", applications, len(got))
		}
		testenv.Contains(t, got, "### helmbridge: failed Summary.", "argocd/app0: changes", "Left out for lack of room")
	}
}
