package provider

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// rollBack undoes an update that has failed, and awaits the verdict on that. Only once
// the write has succeeded does it give plan the earlier content and return the earlier ledger.
func (r *objectResource) rollBack(ctx context.Context, diags *diag.Diagnostics, private privateState, plan *objectModel, h history, update published,
	earlier *pendingChanges,
) publish.Ledger {
	ownKeys := slices.Concat(h.ledger.Keys, update.ledger.Keys)
	content := contentAt(&h.live, ownKeys)
	if h.live.UID == "" || maps.EqualFunc(content.Data, contentAt(update.object, ownKeys).Data, bytes.Equal) {
		return update.ledger
	}
	p, err := r.writeBack(ctx, plan, update, content, ownKeys)
	if err != nil {
		diags.AddError(r.id(plan).String()+" is not rolled back", err.Error())
		return update.ledger
	}
	plan.Key, plan.Values, plan.Data, plan.BinaryData = h.state.Key, h.state.Values, h.state.Data, h.state.BinaryData
	r.setRevision(plan, h.state.Revision)
	p.change = earlier.including(plan.change(update.object, p.object, ownKeys))

	report := r.watcher.Await(ctx, plan.wait(), p.change)
	addMessages(diags, report, "This concerns the earlier content, for which the next apply waits again.")
	plan.RefreshPending = types.BoolValue(r.recordPendingWrite(ctx, diags, private, report, p))
	outcome := "and the Applications have reached wait_for with it"
	if plan.RefreshPending.ValueBool() {
		outcome = "but not all Applications have reached wait_for with it"
	}
	diags.AddError(r.id(plan).String()+" is rolled back", "The update failed, and atomic is set. The earlier content is written again, "+outcome+".")
	h.ledger.Manager, h.ledger.AppliedAt, h.ledger.Imported = p.ledger.Manager, p.ledger.AppliedAt, false
	return h.ledger
}

// writeBack replaces the keys that update wrote. The grant and the metadata stay as the update left them.
func (r *objectResource) writeBack(ctx context.Context, plan *objectModel, update published, content publish.Content,
	ownKeys []string,
) (p published, err error) {
	h := history{state: *plan, ledger: update.ledger}
	err = r.rewrite(ctx, plan, &h, func() error {
		// The earlier content is there already where the answer to an attempt was lost.
		now := contentAt(&h.live, ownKeys).Data
		untouched := maps.EqualFunc(now, contentAt(update.object, ownKeys).Data, bytes.Equal) || maps.EqualFunc(now, content.Data, bytes.Equal)
		if h.live.UID != update.object.UID || !untouched {
			return errors.New("somebody has changed its keys since the update, and atomic does not overwrite that")
		}
		write := publish.Write{Content: content, Owner: publish.OwnerOf(h.live, h.ledger, nil)}
		write.Ledger = publish.Ledger{Keys: content.Keys(), Manager: write.Owner.Manager}
		want, err := r.object(plan, write)
		if err != nil {
			return err
		}
		want.Annotations[kube.CauseAnnotation] = strings.TrimSuffix("atomic: rolled back a failed update; "+r.changeCause, "; ")
		if err := r.checkCovered(ctx, want, h); err != nil {
			return err
		}
		r.prepareDelivery(ctx, want, h, true)
		p, err = r.commit(ctx, want, write, h, false)
		return err
	})
	return p, err
}

// contentAt returns those of the keys that the object has.
func contentAt(o *kube.Object, keys []string) publish.Content {
	content := publish.Content{Data: maps.Clone(o.Data), Binary: o.BinaryKeys}
	maps.DeleteFunc(content.Data, func(key string, _ []byte) bool { return !slices.Contains(keys, key) })
	return content
}

// hasFailed tells a failure from a wait that has only run out of time, or that needs a person.
func hasFailed(report verdict.Results) bool {
	return slices.ContainsFunc(report.Outcomes, func(o verdict.Outcome) bool { return o.State == verdict.Failed && o.Level == verdict.Error })
}
