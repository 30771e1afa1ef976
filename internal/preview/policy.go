package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
)

// The modes, which are the values of the provider's argocd.preview.
const (
	Off     = "off"
	Warn    = "warn"
	Enforce = "enforce"
)

// Policy says what a preview refuses, in the provider and in the report alike.
type Policy struct {
	// Mode is Off if it is empty.
	Mode string
	// Except holds the patterns of the Applications that Enforce lets through.
	Except []string
}

// On reports whether anything is rendered.
func (p Policy) On() bool { return p.Mode == Warn || p.Mode == Enforce }

// Refuses reports whether an outcome keeps the change from being written.
func (p Policy) Refuses(o Outcome) bool {
	endangered := (o.Effect == Breaks || o.Unchecked) && !o.destroyed || slices.ContainsFunc(o.Losses, Loss.unintended)
	excepted := slices.ContainsFunc(p.Except, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, o.App) })
	return p.Mode == Enforce && endangered && !excepted
}

// FailsReport is Refuses for the report, which fails whatever the mode is. Only what can never be previewed needs Enforce for that.
func (p Policy) FailsReport(o Outcome) bool {
	o.Unchecked = o.Unchecked && (p.Mode == Enforce || !o.unsupported)
	p.Mode = Enforce
	return p.Refuses(o)
}

// CheckExceptPattern refuses an exception that could match no Application.
func CheckExceptPattern(pattern string) error {
	if strings.Count(pattern, "/") != 1 || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is no pattern of the form NAMESPACE/NAME, such as argocd/legacy-*", pattern)
	}
	return nil
}

// Message is a warning or, if it is Fatal, an error.
type Message struct {
	Summary, Detail string
	Fatal           bool
}

// message is fatal if the policy refuses one of the outcomes, and then ends with the hint.
func (p Policy) message(summary, detail, hint string, outcomes ...Outcome) Message {
	var refused []string
	for _, o := range outcomes {
		if p.Refuses(o) {
			refused = append(refused, cmp.Or(o.shownAs, o.App))
		}
	}
	if len(refused) > 0 {
		detail += fmt.Sprintf("\n\nWith preview = %q, nothing is written that may stop an Application from rendering, or take its values. "+
			"To let %s through, list it in preview_except. %s", Enforce, cmp.Or(argocd.Abridge(refused), "an Application"), hint)
	}
	return Message{summary, strings.TrimSpace(detail), len(refused) > 0}
}
