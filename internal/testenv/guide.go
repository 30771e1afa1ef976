package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// GuideCode returns the first block of code in a language below a heading of a guide, so that a test runs what the manual says.
func GuideCode(t testing.TB, guide, heading, language string) string {
	t.Helper()
	text := string(Must(os.ReadFile(filepath.Join(Root(), "templates/guides", guide+".md.tmpl")))(t))
	_, text, _ = strings.Cut(text, "# "+heading+"\n")
	_, text, _ = strings.Cut(text, "```"+language+"\n")
	code, _, found := strings.Cut(text, "```")
	if !found {
		t.Fatalf("the guide %s has no %s below %q", guide, language, heading)
	}
	return code
}
