package provider

import (
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// failed turns an error into a diagnostic. It names no attribute, because
// Terraform would print that line of the configuration, secrets and all.
func failed(diags *diag.Diagnostics, summary string, err error) bool {
	if errors.Is(err, kube.ErrNotConfigured) {
		err = fmt.Errorf("%w. Set config_path, host or in_cluster in the provider's kubernetes argument, or KUBE_CONFIG_PATH", err)
	}
	if err != nil {
		diags.AddError(summary, err.Error())
	}
	return diags.HasError()
}

func warn(diags *diag.Diagnostics, summary string, warnings []string) {
	for _, w := range warnings {
		diags.AddWarning(summary, w)
	}
}

// reportRefresh warns of a refresh that is still owed; unless lenient, an unexpected failure is an error.
func reportRefresh(diags *diag.Diagnostics, err error, lenient bool, outlook string) {
	const summary = "Argo CD was not refreshed"
	switch {
	case err == nil:
	case lenient || errors.As(err, new(argocd.PendingError)):
		diags.AddWarning(summary, err.Error()+"\n\n"+outlook)
	default:
		diags.AddError(summary, err.Error()+"\n\n"+outlook)
	}
}

// withImportHint says how to adopt what err says exists.
func withImportHint(err error, resourceType, id string) error {
	if !errors.Is(err, kube.ErrExists) {
		return err
	}
	return fmt.Errorf("%w, and was left as it is. To manage it from here, import it:\n\n  terraform import %s.<name> %s", err, resourceType, id)
}
