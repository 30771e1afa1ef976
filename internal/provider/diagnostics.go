package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

// failed turns an error into a diagnostic. It names no attribute, because
// Terraform would print that line of the configuration, secrets and all.
func failed(diags *diag.Diagnostics, summary string, err error) bool {
	if errors.Is(err, kube.ErrNotConfigured) {
		err = fmt.Errorf("%w. Set config_path, host or in_cluster in the provider's kubernetes argument. If that names no login, KUBE_CONFIG_PATH will do", err)
	}
	if err != nil {
		diags.AddError(summary, err.Error())
	}
	return diags.HasError()
}

// warn gives one diagnostic for all, since Terraform shows only the first of those that share a summary.
func warn(diags *diag.Diagnostics, summary string, warnings []string) {
	if len(warnings) > 0 {
		diags.AddWarning(summary, strings.Join(warnings, "\n"))
	}
}

// warnOfValues reports what the resolver found in the values of subject.
func warnOfValues(diags *diag.Diagnostics, subject string, warnings []string) {
	warn(diags, "Check the values of "+subject, warnings)
}

// withImportHint says how to adopt what err says exists.
func withImportHint(err error, resourceType, id string) error {
	if !errors.Is(err, kube.ErrExists) {
		return err
	}
	return fmt.Errorf("%w, and was left as it is. To manage it from here, import it:\n\n  terraform import %s.<name> %s\n\n"+
		"If it is this resource's own, and tainted under create_before_destroy, run terraform untaint instead", err, resourceType, id)
}
