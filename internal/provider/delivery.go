package provider

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

const (
	pendingDoc   = "True while a change has not reached Argo CD, or the stage of `wait_for`. The next apply waits again."
	timeoutDoc   = "Seconds for the whole wait. Without it, the provider's `argocd.timeout` limits the time without progress."
	firstWaitDoc = "After a failure at creation Terraform plans a replacement, which deletes nothing and waits again."

	writtenAndPending = "The change is written, and the next apply waits for it again."
)

func waitOf(waitFor types.String, timeout types.Int64) verdict.Wait {
	return verdict.Wait{Goal: verdict.ParseStage(waitFor.ValueString()), Timeout: seconds(timeout.ValueInt64())}
}

// timeoutOrDefault limits a wait that cannot tell progress, such as that for a deletion.
func timeoutOrDefault(timeout types.Int64) time.Duration {
	return seconds(cmp.Or(timeout.ValueInt64(), 300))
}

// waitForAttribute takes the part of its description that differs between resources.
func waitForAttribute(doc string, validators ...validator.String) schema.Attribute {
	doc = "`rendered`, `synced` or `healthy`. " + doc + " See [Waiting](../guides/waiting.md)."
	return optionalText(doc, append(validators, stringvalidator.OneOf(verdict.StageNames...))...)
}

// pendingChanges are those for which a later apply waits again.
type pendingChanges struct {
	Changes []verdict.Change `json:"changes,omitempty"`
}

// including adds to a change what is still pending of earlier ones, so that no later write hides a value that never arrived.
func (p *pendingChanges) including(change verdict.Change) verdict.Change {
	if p == nil {
		return change
	}
	for _, earlier := range p.Changes {
		if earlier.ID == change.ID {
			change = change.After(earlier)
		}
	}
	return change
}

// recordPending notes what is left of the given changes, and reports whether anything is.
func (c *clients) recordPending(ctx context.Context, diags *diag.Diagnostics, private privateState, report verdict.Results, changes ...verdict.Change) bool {
	failed(diags, "Cannot remove the pending mark", c.watcher.ClearPending(ctx, report))
	var pending *pendingChanges
	if left := slices.DeleteFunc(slices.Clone(changes), func(change verdict.Change) bool { return !report.Pending(change.ID) }); len(left) > 0 {
		pending = &pendingChanges{left}
	}
	deliveryKey.save(ctx, diags, private, pending)
	return pending != nil
}

// addMessages makes a diagnostic of each message. ifPending ends those for which something is left to do.
func addMessages(diags *diag.Diagnostics, report verdict.Results, ifPending string) {
	for _, m := range report.Messages() {
		if m.Pending {
			m.Detail += "\n\n" + ifPending
		}
		if m.Fatal {
			diags.AddError(m.Summary, m.Detail)
		} else {
			diags.AddWarning(m.Summary, m.Detail)
		}
	}
}
