package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

// checkReplacement refuses a deletion after which the object would still be there, in the way of its own creation.
func checkReplacement(ctx context.Context, diags *diag.Diagnostics, private privateState, h *history) error {
	creates := createsKey.load(ctx, diags, private)
	createsKey.save(ctx, diags, private, "")
	// Terraform withholds the ledger of a tainted resource.
	if creates != "" && h.ledger.Keys == nil {
		declared, _ := h.state.declared()
		h.ledger.Keys = declared.Stored.Keys()
		if appliers := h.live.Appliers(); len(appliers) == 1 {
			h.ledger.Keys = slices.Collect(maps.Values(appliers))[0].Keys
		}
		ledgerKey.save(ctx, diags, private, h.ledger)
	}
	const refusal = "%s cannot be replaced, since %s. It was left as it is; an apply without a replacement updates it in place"
	switch {
	case creates != h.live.String():
		return nil
	case publish.OwnerOf(h.live, h.ledger, nil).Shared():
		return fmt.Errorf(refusal, h.live.ID, "another configuration has keys in it")
	case len(h.live.Finalizers) > 0:
		return fmt.Errorf(refusal, h.live.ID, "its finalizers would keep it after its deletion ("+strings.Join(h.live.Finalizers, ", ")+")")
	default:
		return nil
	}
}
