package preview

import (
	"cmp"
	"testing"
)

func TestOnlyTheChartsTextIsHidden(t *testing.T) {
	r := &redactor{privateKeys: map[string]bool{"t": true, "render": true, "chart": true, "type": true, "key": true, "newcomer": false}}
	const (
		placeholders = " (this message is from a render with placeholders for secret values)"
		schema       = "does not render: chart web: " + schemaHeading + ":\n"
	)
	for note, want := range map[string]string{
		"renders with the change, and does not without it":                              "",
		"does not render: chart web: a.yaml:1: the chart failed; details are withheld ": "",
		"does not render: chart web: not for t or newcomer" + placeholders:              "does not render: chart web: not for (hidden) or (hidden)" + placeholders,
		schema + "- users.type: must be of type string":                                 schema + "- users.(hidden): must be of type string",
		schema + `- a: must not have "newcomer", "t"`:                                   schema + `- a: must not have "newcomer", "(hidden)"`,
		"lint: newcomer.key (set by file a) is not a key of the chart":                  "lint: newcomer.(hidden) (set by file a) is not a key of the chart",
	} {
		if got := r.hideKeys(note); got != cmp.Or(want, note) {
			t.Errorf("%q became %q", note, got)
		}
	}
}
