package provider

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/chart/fetch"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/decrypt"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/publish"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/render"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/source"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/verdict"
)

// errUnknown is the failure of whatever needs a part of the provider's
// configuration that is known only during the apply. Resources plan around it.
var errUnknown = errors.New("the provider's configuration is not known until the apply. " +
	"Make this read wait: use the ref of a published object as a source, " +
	"or another argument that is unknown until then. depends_on does it for a data source, but not for an ephemeral resource")

// clients is what one provider configuration gives to its resources and data sources.
type clients struct {
	kube *kube.Client
	// clusterUnknown is set while kube fails with errUnknown.
	clusterUnknown bool
	pipeline       render.Pipeline
	// loginsUnknown is set while a chart login is still missing from the pipeline.
	loginsUnknown bool
	remoteSchemas bool
	// helmVersion may be unknown.
	helmVersion types.String
	watcher     *verdict.Watcher
	autoRefresh bool
	changeCause string
	// heldChanges holds the verdict.Change of each object that this run has written for a helmbridge_refresh to deliver.
	heldChanges sync.Map
	previews    *preview.Gate
	// The default namespaces, which may be unknown.
	valuesNamespace, argocdNamespace types.String
}

func (p *helmbridge) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerConfig
	var object types.Object
	resp.Diagnostics.Append(req.Config.Get(ctx, &object)...)
	resp.Diagnostics.Append(object.As(ctx, &config, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})...)
	cluster, clusterErr := config.Kubernetes.cluster()
	keys, keysErr := config.keys()
	if failed(&resp.Diagnostics, "Invalid provider configuration", cmp.Or(clusterErr, keysErr)) {
		return
	}
	valuesNamespace := cmp.Or(config.ValuesNamespace, source.DefaultNamespace)
	argocdNamespace := cmp.Or(config.ArgoCD.Namespace, argocd.DefaultNamespace)
	c := &clients{
		kube:            kube.New(cluster),
		loginsUnknown:   !known(req.Config.Raw, "registries", "repositories", "helm_plugins_dir"),
		helmVersion:     config.HelmVersion,
		remoteSchemas:   config.AllowRemoteSchemas,
		changeCause:     cmp.Or(config.ChangeCause, publish.DefaultCause()),
		autoRefresh:     *cmp.Or(config.ArgoCD.Refresh, new(true)),
		valuesNamespace: types.StringValue(valuesNamespace),
		argocdNamespace: types.StringValue(argocdNamespace),
	}
	// Unknown strings have come as "", which must not select another cluster, namespace or key.
	if !known(req.Config.Raw, "kubernetes") {
		c.kube = kube.Unavailable(errUnknown)
		c.clusterUnknown = true
	}
	if c.clusterUnknown && req.ClientCapabilities.DeferralAllowed {
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
	}
	charts := config.charts(typeName + "/" + p.version)
	c.pipeline = render.Pipeline{
		Charts:   fetch.New(charts),
		Resolver: source.Resolver{Objects: c.kube, Namespace: valuesNamespace, Open: source.FilesIn("."), Decryptor: decrypt.New(keys)},
		Renderer: p.renderer,
		Cluster:  c.kube,
	}
	if !known(req.Config.Raw, "values_namespace") {
		c.valuesNamespace = types.StringUnknown()
		c.pipeline.Resolver.Objects = kube.Unavailable(errUnknown)
	}
	if !known(req.Config.Raw, "argocd.namespace") {
		c.argocdNamespace = types.StringUnknown()
	}
	if !known(req.Config.Raw, "sops", "git_crypt_key") {
		c.pipeline.Resolver.Decryptor = unknownKeys{}
	}
	c.watcher = &verdict.Watcher{
		Progress:      func(ctx context.Context, line string) { tflog.Info(ctx, line) },
		Renderer:      p.renderer,
		Client:        c.kube,
		Scope:         argocd.Scope{Namespace: argocdNamespace, ApplicationNamespaces: config.ArgoCD.ApplicationNamespaces, ValuesNamespace: valuesNamespace},
		Timeout:       seconds(config.ArgoCD.Timeout),
		ExpectsServer: config.ArgoCD.ValuesServer,
	}
	c.previews = c.newGate(preview.Policy{Mode: config.ArgoCD.Preview, Except: config.ArgoCD.PreviewExcept}, charts)
	if c.previews.On() {
		c.watcher.Loader = &c.previews.Loader
		c.watcher.HookChanges = c.previews.ChangesHook
	}
	p.clients = c
	resp.ResourceData, resp.DataSourceData, resp.EphemeralResourceData = c, c, c
}

type unknownKeys struct{}

func (unknownKeys) SOPS(context.Context, string, []byte) (decrypt.Plain, error) {
	return decrypt.Plain{}, errUnknown
}

func (unknownKeys) GitCrypt([]byte) ([]byte, error) { return nil, errUnknown }

// configured gives a resource its clients, which are nil during validation.
type configured struct{ *clients }

func (c *configured) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	c.clients, _ = req.ProviderData.(*clients)
}
