package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

// createsKey names, in the private state of a plan, the object to create. Delete gets that state only as half of a replacement.
const createsKey = "creates"

func noteCreation(ctx context.Context, diags *diag.Diagnostics, private privateState, id kube.ID) {
	diags.Append(private.SetKey(ctx, createsKey, []byte(strconv.Quote(id.String())))...)
}

// checkReplacement refuses a deletion after which the object would still be there, in the way of its own creation.
func checkReplacement(ctx context.Context, diags *diag.Diagnostics, private privateState, h *history) error {
	creates, d := private.GetKey(ctx, createsKey)
	diags.Append(d...)
	diags.Append(private.SetKey(ctx, createsKey, nil)...)
	// Terraform withholds the ledger of a tainted resource.
	if creates != nil && h.ledger.Keys == nil {
		declared, _ := h.state.declared()
		h.ledger.Keys = declared.Stored.Keys()
		if appliers := h.live.Appliers(); len(appliers) == 1 {
			h.ledger.Keys = slices.Collect(maps.Values(appliers))[0].Keys
		}
		saveLedger(ctx, diags, private, h.ledger)
	}
	const refusal = "%s cannot be replaced, since %s. It was left as it is; an apply without a replacement updates it in place"
	switch {
	case string(creates) != strconv.Quote(h.live.String()):
		return nil
	case publish.OwnerOf(h.live, h.ledger, nil).Shared():
		return fmt.Errorf(refusal, h.live.ID, "another configuration has keys in it")
	case len(h.live.Finalizers) > 0:
		return fmt.Errorf(refusal, h.live.ID, "its finalizers would keep it after its deletion ("+strings.Join(h.live.Finalizers, ", ")+")")
	default:
		return nil
	}
}
