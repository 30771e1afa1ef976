package chart

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/helm"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/redact"
)

// ErrNeedsHelm4 is part of the error of a render that failed under Helm 3 for want of Helm 4.
var ErrNeedsHelm4 = errors.New("it needs Helm 4; set helm_version to 4 in Terraform, the parameter helmVersion in Argo CD, " +
	"or --helm-version on the command line")

var undefinedFunction = regexp.MustCompile(`function "\w+" not defined`)

// needsHelm4 finds out by trying. Helm 4 must render the chart, or at least get past a missing
// function or a check of Helm's version, since a chart can also lack a value.
func (c *call) needsHelm4(ctx context.Context, f *helm.Fault) bool {
	if c.HelmVersion.OrDefault() != Helm3 {
		return false
	}
	j := c.job()
	j.HelmVersion = Helm4
	j.Identify = false
	out, err := c.run(ctx, j, c.host)
	switch {
	case err != nil:
		return false
	case out.Fault == nil:
		return true
	case out.Fault.Summary == f.Summary:
		return false
	}
	readsVersion := func(file helm.File) bool { return bytes.Contains(file.Data, []byte(".Capabilities.HelmVersion")) }
	return undefinedFunction.MatchString(f.Summary+f.Detail) ||
		strings.Contains(f.Summary, helm.CalledFail) && slices.ContainsFunc(redact.Unpacked(c.Chart.Files), readsVersion)
}
