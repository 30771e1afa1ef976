package cli

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

func TestGitSettingsAsPeopleWriteThem(t *testing.T) {
	dir := testenv.WriteFiles(t, t.TempDir(), map[string]string{
		"config": "[a]\n\turl = plain\n# url = gone\n[b]\r\nurl=\"two words\"\r\n[c]\n url = first # main\n url = \"second\" ; mirror\n",
	})
	want := []string{"plain", "two words", "first", "second"}
	if got := gitSettings(filepath.Join(dir, "config"), "url"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
