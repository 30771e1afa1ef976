package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/reposerver"
)

// The values of argocd.preview.
const (
	previewOff     = preview.Off
	previewWarn    = preview.Warn
	previewEnforce = preview.Enforce
)

func (c *clients) newGate(policy preview.Policy, charts fetch.Config) *preview.Gate {
	// A downloader plugin would act with the runner's identity on an address that somebody else chose.
	charts.PluginsDir = ""
	loader := reposerver.Loader{Pipeline: c.pipeline, Fetcher: &reposerver.Fetcher{Client: fetch.New(charts)}, HelmVersion: helmVersionOf(c.helmVersion)}
	loader.Pipeline.Cluster = nil
	previewer := &preview.Previewer{
		Loader: loader, Cluster: c.kube, RemoteSchemas: c.remoteSchemas, Undecided: errUnknown, EitherHelm: policy.Mode == preview.Enforce,
	}
	return &preview.Gate{Previewer: previewer, Policy: policy, Watcher: c.watcher, Held: !c.autoRefresh}
}

func tellPreview(diags *diag.Diagnostics, messages ...preview.Message) {
	for _, m := range messages {
		if m.Fatal {
			diags.AddError(m.Summary, m.Detail)
		} else {
			diags.AddWarning(m.Summary, m.Detail)
		}
	}
}
