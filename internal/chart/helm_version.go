package chart

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm3"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm4"
)

// HelmVersion is a major version of Helm. Zero means that nobody has chosen one, and its methods hold the defaults.
type HelmVersion int

// The versions that can render.
const (
	Helm3 HelmVersion = 3
	Helm4 HelmVersion = 4
)

// OrDefault is the Helm with which helmbridge renders: in the provider, the sidecar and the command line.
func (v HelmVersion) OrDefault() HelmVersion { return cmp.Or(v, Helm3) }

// OrArgoCDs is the Helm that is assumed for Argo CD's own Helm source. Argo CD ships Helm 4 from 3.5 on.
func (v HelmVersion) OrArgoCDs() HelmVersion { return cmp.Or(v, Helm4) }

// ParseHelmVersion reads "3" or "4".
func ParseHelmVersion(text string) (HelmVersion, error) {
	for _, version := range []HelmVersion{Helm3, Helm4} {
		if text == version.String() {
			return version, nil
		}
	}
	return 0, errors.New("the Helm version must be 3 or 4")
}

// String returns what ParseHelmVersion reads.
func (v HelmVersion) String() string { return strconv.Itoa(int(v.OrDefault())) }

func (v HelmVersion) engine() helm.Engine {
	if v.OrDefault() == Helm4 {
		return helm4.Engine
	}
	return helm3.Engine
}
