package sidecar

import (
	"fmt"
	"os"
	"slices"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
)

// refuseExposedSecrets keeps secrets out of a render that others than the Application's deployment would get.
func refuseExposedSecrets(sources []source.Source) error {
	var exposure string
	switch version, set := os.LookupEnv("KUBE_VERSION"); {
	// Anybody who may view the Application can upload a chart (GenerateManifestWithFiles in reposerver/repository/repository.go, 3.5).
	case os.Getenv("ARGOCD_APP_REVISION") == "streamed":
		exposure = "an uploaded chart could show its content. Use helmbridge render --application, which reads with your own rights"
	// Argo CD does not say who asks, but the hydrator alone knows no cluster, and so sends an empty KUBE_VERSION.
	case set && version == "":
		exposure = "sourceHydrator would commit its content to Git. Give the chart the name of an existing Secret, or use source instead of sourceHydrator"
	}
	if i := slices.IndexFunc(sources, source.Source.Secret); i >= 0 && exposure != "" {
		return fmt.Errorf("%s is secret, and %s", sources[i].Position, exposure)
	}
	return nil
}
