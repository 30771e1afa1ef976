package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

const (
	// unsyncedKey is in the private state after a failed wait, so that the next apply waits again.
	unsyncedKey = "unsynced"
	// importedKey is in the private state from an import until the first write.
	importedKey = "imported"
)

func hasFlag(ctx context.Context, diags *diag.Diagnostics, private privateState, key string) bool {
	value, d := private.GetKey(ctx, key)
	diags.Append(d...)
	return value != nil
}

func setFlag(ctx context.Context, diags *diag.Diagnostics, private privateState, key string, on bool) {
	var value []byte
	if on {
		value = []byte("true")
	}
	diags.Append(private.SetKey(ctx, key, value)...)
}
