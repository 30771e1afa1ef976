package chart

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
)

// ErrWithheld is part of the error of a fault that a render without the secret values does not repeat.
var ErrWithheld = errors.New("details are withheld because secret values are involved")

// explain turns a fault into an error that can be shown. A template can print a
// secret in a form that no search would find, so where secrets took part the
// message comes from a render without them.
func (c *call) explain(ctx context.Context, f *helm.Fault) error {
	if f.Detail == "" {
		return f
	}
	in := c.inputs()
	if !in.HasSecrets() {
		return errors.New(c.showable(in, f))
	}
	if q := c.host.failed; q != nil && len(in.MaybeSecret([]string{q.APIVersion, q.Kind, q.Namespace, q.Name})) == 0 {
		return fmt.Errorf("%s: %s", f.Summary, in.Scrub(c.host.answers[question{Lookup: *q}].Err))
	}
	masked, err := c.renderMasked(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil || masked.Fault == nil || masked.Fault.Summary != f.Summary:
		return fmt.Errorf("%s; %w", f.Summary, ErrWithheld)
	case masked.Fault.Detail != f.Detail:
		return fmt.Errorf("%s (this message is from a render with placeholders for secret values)", c.showable(in, masked.Fault))
	default:
		return errors.New(c.showable(in, masked.Fault))
	}
}

// showable words a fault in which no secret took part.
func (c *call) showable(in redact.Inputs, f *helm.Fault) string {
	_, message, found := strings.Cut(f.Detail, "): ")
	switch {
	case !c.ChartWordsOnly:
		return in.Scrub(f.Detail)
	case found && strings.Contains(f.Summary, helm.CalledFail):
		return f.Summary + ": " + in.OnlyChartWords(in.Scrub(message))
	default:
		return f.Summary + "; details are withheld because they may quote a value"
	}
}
