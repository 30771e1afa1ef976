package source

import (
	"context"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/values"
)

// Render renders req with these values. Every route goes through here, so that
// the renderer always learns which values are secret.
func (r *Result) Render(ctx context.Context, renderer *chart.Renderer, req chart.Request) (*chart.Result, error) {
	req.Values = r.Tree()
	if r.Secret {
		req.Masked = r.Masked()
	}
	req.SourceOf = func(p values.Path) string {
		if origin := r.OriginOf(p); origin != nil {
			return origin.Name
		}
		return ""
	}
	return renderer.Render(ctx, req)
}
