package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

func (m *objectModel) asSuccessor() *successor {
	s := &successor{Address: m.String(), Type: m.Type.ValueString()}
	s.Unknown = m.Name.IsUnknown() || m.Namespace.IsUnknown() || m.Type.IsUnknown() || m.Shared.IsUnknown()
	if m.Shared.ValueBool() {
		d, _ := m.declared()
		s.Keys = d.Stored.Keys()
		if !m.Values.IsNull() {
			s.Keys = append(s.Keys, m.key())
		}
		s.Unknown = s.Unknown || m.Key.IsUnknown() || m.Data.IsUnknown() || m.BinaryData.IsUnknown()
	}
	return s
}

// prepareReplacement reports whether it has handed the object over to its successor. It
// refuses a deletion after which the object would still be there, in the way of its own creation.
func (r *objectResource) prepareReplacement(ctx context.Context, diags *diag.Diagnostics, private privateState, h *history, next *successor) (bool, error) {
	m := &h.state
	// Terraform withholds the ledger of a tainted resource.
	tainted := h.ledger.Keys == nil
	if tainted {
		h.ledger.Keys = m.keysIn(h)
		ledgerKey.save(ctx, diags, private, h.ledger)
	}
	firstWaitFailed := tainted && m.RefreshPending.ValueBool() && !m.WaitFor.IsNull()
	sameEntry := !m.Shared.ValueBool() || next.Keys == nil || publish.Overlap(next.Keys, h.ledger.Keys)
	owner := publish.OwnerOf(h.live, h.ledger, nil)
	const refusal = "%s cannot be replaced, since %s. It was left as it is; an apply without a replacement updates it in place"
	switch {
	case h.live.UID == "":
		return false, nil
	case firstWaitFailed && next.Unknown:
		return false, unknownSuccessor(h.live.ID)
	case next.Address != m.String():
		return false, nil
	case firstWaitFailed && sameEntry && next.Type == m.Type.ValueString():
		handover := publish.Handover{
			Keys: h.ledger.Keys, Key: m.key(), ValuesWORevision: m.ValuesWORevision.ValueInt64Pointer(), DataWORevision: m.DataWORevision.ValueInt64Pointer(),
		}
		_, err := r.kube.Annotate(ctx, h.live.ID, publish.HandoverAnnotation.Of(owner.Manager), jsonText(handover))
		return true, err
	case owner.OtherEntries > 0 && next.Keys != nil:
		return false, nil
	case owner.Shared():
		return false, fmt.Errorf(refusal, h.live.ID, "another configuration has keys in it")
	case len(h.live.Finalizers) > 0:
		return false, fmt.Errorf(refusal, h.live.ID, "its finalizers would keep it after its deletion ("+strings.Join(h.live.Finalizers, ", ")+")")
	default:
		return false, nil
	}
}

// keysIn finds the keys of a resource that has no ledger. The state does not name those of write-only content.
func (m *objectModel) keysIn(h *history) []string {
	if appliers := h.live.Appliers(); len(appliers) == 1 && !m.Shared.ValueBool() {
		return slices.Collect(maps.Values(appliers))[0].Keys
	}
	declared, _ := m.declared()
	return declared.Stored.Keys()
}

// takeOver turns a creation into an update, if the object has been handed over to it.
func (h *history) takeOver(plan *objectModel, d *declaration) {
	manager, handover := publish.FindHandover(&h.live, d.Stored.Keys())
	if h.exists() || handover == nil {
		return
	}
	h.handedOver = true
	h.ledger = publish.Ledger{Keys: handover.Keys, DataWO: d.DataWO.Keys(), Manager: manager}
	h.state.address = plan.address
	h.state.Key = types.StringValue(handover.Key)
	h.state.ValuesWORevision = types.Int64PointerValue(handover.ValuesWORevision)
	h.state.DataWORevision = types.Int64PointerValue(handover.DataWORevision)
}
