package sidecar

import (
	"testing"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/testenv"
)

// Using the identity would contact a cloud's metadata address, so this stops at the configuration.
func TestCloudIdentityServesListedProjectsOnly(t *testing.T) {
	t.Setenv(envKeysDir, t.TempDir())
	for listed, want := range map[string]bool{"": false, "shop-2,other": false, "other, shop": true, "*": true} {
		t.Setenv(envCloudProjects, listed)
		if keys := testenv.Must(projectKeys("shop"))(t); keys.AmbientCloud != want || keys.AmbientKeys {
			t.Errorf("with %q listed, got %+v", listed, keys)
		}
	}
}
