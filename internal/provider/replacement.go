package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// Terraform taints a resource whose creation returns an error, and plans to replace it. Where only the wait
// has failed, that would delete a workload which may be running by now. So the deletion then leaves the
// object in place, marks it as handed over, and the creation that follows takes it and waits again.

// successor is the object that a plan creates. Delete gets it only as half of a replacement.
type successor struct {
	// Address is namespace/name.
	Address string `json:"address"`
	Type    string `json:"type,omitempty"`
	// Keys are set for an entry of a shared object.
	Keys []string `json:"keys,omitempty"`
	// Unknown is set if the plan cannot tell all of that.
	Unknown bool `json:"unknown,omitempty"`
}

// takeSuccessor also removes it, so that no later destroy is taken for a replacement.
func takeSuccessor(ctx context.Context, diags *diag.Diagnostics, private privateState) *successor {
	defer successorKey.save(ctx, diags, private, nil)
	return successorKey.load(ctx, diags, private)
}

func unknownSuccessor(subject fmt.Stringer) error {
	return fmt.Errorf("%s is tainted because its first wait failed, and the plan could not tell whether the same object replaces it. "+
		"It was left as it is. Run terraform untaint on the resource, and apply again", subject)
}

// explainTaint tells the user whose first wait has failed that the replacement is harmless.
func explainTaint(diags *diag.Diagnostics, subject fmt.Stringer) {
	diags.AddWarning(subject.String()+" is created and stays", "Terraform marks it as tainted, and will plan to replace it. "+
		"That apply deletes nothing: it updates the object in place and waits again. A destroy removes it as usual.")
}
