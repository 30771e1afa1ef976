package provider

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd/application"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
)

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// privateKey names a T in a resource's private state, which is stored data. A key that is not there stands for the zero value.
type privateKey[T any] string

const (
	ledgerKey    privateKey[publish.Ledger]  = "ledger"
	deliveryKey  privateKey[*pendingChanges] = "delivery"
	successorKey privateKey[*successor]      = "successor"
	// deletionsKey holds the Applications whose deletion a later apply waits for again.
	deletionsKey privateKey[[]application.Deletion] = "deletions"
	// unsyncedKey is set after a failed wait for an Application, so that the next apply waits again.
	unsyncedKey privateKey[bool] = "unsynced"
	// childrenKey holds the descendants that such a wait has counted.
	childrenKey privateKey[map[string]bool] = "children"
	// importedKey is set from the import of an Application until its first write.
	importedKey privateKey[bool] = "imported"
)

func (k privateKey[T]) load(ctx context.Context, diags *diag.Diagnostics, private privateState) (value T) {
	text, d := private.GetKey(ctx, string(k))
	diags.Append(d...)
	if text != nil {
		failed(diags, "Cannot read the private state", json.Unmarshal(text, &value))
	}
	return value
}

func (k privateKey[T]) save(ctx context.Context, diags *diag.Diagnostics, private privateState, value T) {
	text, err := json.Marshal(value)
	failed(diags, "Cannot write the private state", err)
	if reflect.ValueOf(value).IsZero() {
		text = nil
	}
	diags.Append(private.SetKey(ctx, string(k), text)...)
}
