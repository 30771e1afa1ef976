// Package provider is helmbridge's face to Terraform: schemas, plans and
// diagnostics. The work itself is done by the packages below it.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
)

const typeName = "helmbridge"

// Serve answers Terraform until it is done.
func Serve(ctx context.Context, version string, renderer *chart.Renderer) error {
	server := newProtocolServer(ctx, &helmbridge{version: version, renderer: renderer})
	return tf6server.Serve("registry.terraform.io/helmbridge/helmbridge", func() tfprotov6.ProviderServer { return server })
}

type helmbridge struct {
	version  string
	renderer *chart.Renderer
	// clients is nil until Terraform has configured the provider.
	clients *clients
}

func (p *helmbridge) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = typeName, p.version
}

func (*helmbridge) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &objectResource{kind: kube.ConfigMap} },
		func() resource.Resource { return &objectResource{kind: kube.Secret} },
		func() resource.Resource { return &applicationResource{} },
		func() resource.Resource { return &refreshResource{} },
		func() resource.Resource { return &waitResource{} },
		func() resource.Resource { return &clusterValuesResource{} },
	}
}

func (*helmbridge) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &dataSource{query: valuesQuery()} },
		func() datasource.DataSource { return &dataSource{query: templateQuery()} },
	}
}

func (*helmbridge) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{
		func() ephemeral.EphemeralResource { return &ephemeralResource{query: valuesQuery()} },
		func() ephemeral.EphemeralResource { return &ephemeralResource{query: templateQuery()} },
	}
}

func (*helmbridge) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return mergeFunction{} }}
}
