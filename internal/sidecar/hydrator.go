package sidecar

import (
	"fmt"
	"os"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// refuseHydratedSecrets keeps secrets out of a render that Argo CD's source hydrator would commit to Git.
// Argo CD does not say who asks, but the hydrator alone knows no cluster, and so sends an empty KUBE_VERSION.
func refuseHydratedSecrets(sources []source.Source) error {
	if version, set := os.LookupEnv("KUBE_VERSION"); !set || version != "" {
		return nil
	}
	for _, s := range sources {
		if s.Secret() {
			return fmt.Errorf("%s is secret, and sourceHydrator would commit its content to Git. "+
				"Give the chart the name of an existing Secret, or use source instead of sourceHydrator", s.Position)
		}
	}
	return nil
}
