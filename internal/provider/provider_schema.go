package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/argocd"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
)

func (*helmbridge) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	type attributes = map[string]schema.Attribute
	text := func(doc string) schema.Attribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: doc}
	}
	namespace := func(doc string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Validators: checked(kube.CheckNamespace), MarkdownDescription: doc}
	}
	secret := func(doc string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: doc}
	}
	required := func(doc string) schema.Attribute {
		return schema.StringAttribute{Required: true, MarkdownDescription: doc}
	}
	flag := func(doc string) schema.Attribute {
		return schema.BoolAttribute{Optional: true, MarkdownDescription: doc}
	}
	list := func(doc string) schema.Attribute {
		return schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: doc}
	}
	seconds := func(doc string) schema.Attribute {
		return schema.Int64Attribute{Optional: true, Validators: positive, MarkdownDescription: doc}
	}
	group := func(doc string, a attributes) schema.Attribute {
		return schema.SingleNestedAttribute{Optional: true, MarkdownDescription: doc, Attributes: a}
	}
	logins := func(doc, url string, own attributes) schema.Attribute {
		all := attributes{
			"url":                required("The login serves everything under this URL, such as `" + url + "`. The longest match wins."),
			"username":           text("User name."),
			"password":           secret("Password or token."),
			"ca_certificate":     text("PEM certificates that the server's must be signed by."),
			"client_certificate": text("PEM client certificate."),
			"client_key":         secret("PEM key of the client certificate."),
			"insecure":           flag("Skip the check of the server's certificate."),
			"plain_http":         flag("Reach an OCI registry without TLS."),
			"pass_credentials":   flag("Also send the login to other hosts that an index or a redirect names."),
		}
		maps.Copy(all, own)
		return schema.ListNestedAttribute{Optional: true, MarkdownDescription: doc, NestedObject: schema.NestedAttributeObject{Attributes: all}}
	}

	resp.Schema = schema.Schema{
		MarkdownDescription: "Carries Terraform outputs into Helm values, for charts that Argo CD deploys.",
		Attributes: attributes{
			"kubernetes": group("The cluster, with the names and `KUBE_*` variables of hashicorp/helm 3. "+
				"If it names a cluster or a login, only `KUBE_PROXY_URL` is read; if it names a context, that and the path of the kubeconfig. "+
				"No cluster is assumed, and none is contacted until it is needed.", attributes{
				"config_path":              text("A kubeconfig file. Defaults to `KUBE_CONFIG_PATH`."),
				"config_paths":             list("Kubeconfig files to merge, if `config_path` is not set. Defaults to `KUBE_CONFIG_PATHS`."),
				"config_context":           text("The kubeconfig's context. Defaults to `KUBE_CTX`, then to the current one."),
				"config_context_auth_info": text("The kubeconfig's user, instead of the context's. Defaults to `KUBE_CTX_AUTH_INFO`."),
				"config_context_cluster":   text("The kubeconfig's cluster, instead of the context's. Defaults to `KUBE_CTX_CLUSTER`."),
				"host":                     text("The API server's address; HTTPS unless it names a scheme. Defaults to `KUBE_HOST`."),
				"token":                    secret("Bearer token. Defaults to `KUBE_TOKEN`."),
				"username":                 text("User for basic authentication. Defaults to `KUBE_USER`."),
				"password":                 secret("Password for basic authentication. Defaults to `KUBE_PASSWORD`."),
				"client_certificate":       text("PEM client certificate. Defaults to `KUBE_CLIENT_CERT_DATA`."),
				"client_key":               secret("PEM key of the client certificate. Defaults to `KUBE_CLIENT_KEY_DATA`."),
				"cluster_ca_certificate":   text("PEM certificates that the server's must be signed by. Defaults to `KUBE_CLUSTER_CA_CERT_DATA`."),
				"tls_server_name":          text("The name expected in the server's certificate. Defaults to `KUBE_TLS_SERVER_NAME`."),
				"insecure":                 flag("Skip the check of the server's certificate. Defaults to `KUBE_INSECURE`."),
				"proxy_url":                text("An `http`, `https` or `socks5` proxy. Defaults to `KUBE_PROXY_URL`."),
				"in_cluster":               flag("Use the service account of the pod that runs Terraform, instead of any other setting."),
				"timeout": seconds("Seconds to wait for one answer; 30 by default. " +
					"A request that times out is tried twice; after 429, 5xx or a reset, six times."),
				"exec": group("A credential plugin, such as `aws eks get-token`. It cannot prompt.", attributes{
					"api_version": required("For example `client.authentication.k8s.io/v1beta1`."),
					"command":     required("The program."),
					"args":        list("Its arguments."),
					"env":         schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Additions to its environment."},
				}),
			}),
			"registries": logins("Logins for OCI registries. Without a match, Docker's credential files and helpers are used.", "oci://registry.example", nil),
			"repositories": logins("Logins for classic chart repositories, and for the Git repositories that a preview reads. "+
				"Unlike a data source's `repository_password`, they stay out of the state.", "https://charts.example/stable", attributes{
				"name":              text("Lets a template or a chart's dependency write this `url` as `@name` or `alias:name`."),
				"skip_digest_check": flag("Accept archives whose digest differs from the one in the repository's index."),
				"ssh_private_key":   secret("An SSH key without a passphrase, for a `url` such as `git@git.example:team` or `ssh://git.example/team`."),
				"ssh_known_hosts":   text("The SSH server's keys, as `ssh-keyscan` prints them. Required with `ssh_private_key`, unless `insecure` is set."),
			}),
			"values_namespace": namespace("The namespace of objects and sources that name none; `helm-values` by default. " +
				"Keep it equal to the plugin's `HELMBRIDGE_NAMESPACE`."),
			"change_cause": text("Why the objects change, for their [history](guides/history.md). It never makes a diff. " +
				"Defaults to `HELMBRIDGE_CHANGE_CAUSE`, then to the run of HCP Terraform, Atlantis, GitHub Actions or GitLab."),
			"helm_version": schema.StringAttribute{
				Optional: true, Validators: checked(checkHelmVersion),
				MarkdownDescription: "The Helm that renders templates, and Applications that use the plugin, unless they name one: `3`, the default, or `4`.",
			},
			"cache_dir": text("Where indexes and chart archives are kept. " +
				"Defaults to `HELMBRIDGE_CACHE_DIR`, then to `helmbridge` in the user's cache folder. `\"\"` turns the cache off."),
			"helm_plugins_dir":     text("A folder of Helm downloader plugins, for schemes such as `s3://`. None is loaded by default."),
			"allow_remote_schemas": flag("Let a chart's `values.schema.json` refer to `http` and `https` URLs."),
			"git_crypt_key":        secret("The output of `git-crypt export-key`, base64-encoded."),
			"sops": group("Keys for SOPS. A backend that has none here uses sops' usual environment. "+
				"Pass keys as ephemeral variables, since a plan file holds all others.", attributes{
				"age_key":               secret("age identities, one a line, or an unencrypted SSH private key."),
				"pgp_key":               secret("Armored PGP private keys."),
				"pgp_passphrase":        secret("The passphrase of `pgp_key`."),
				"aws_access_key_id":     text("Access key for AWS KMS."),
				"aws_secret_access_key": secret("Secret key for AWS KMS."),
				"aws_session_token":     secret("Session token for AWS KMS."),
				"gcp_credentials":       secret("The content of a credentials file for GCP KMS."),
				"gcp_access_token":      secret("Access token for GCP KMS."),
				"azure_tenant_id":       text("Tenant for Azure Key Vault."),
				"azure_client_id":       text("Client for Azure Key Vault."),
				"azure_client_secret":   secret("Client secret for Azure Key Vault."),
				"azure_vault_urls":      list("The Azure vaults that a file may name. None by default."),
				"vault_token":           secret("Token for Vault's transit engine."),
				"vault_addresses":       list("The Vault addresses that a file may name, beside `VAULT_ADDR`."),
				"timeout":               seconds("Seconds to decrypt one file; 30 by default."),
			}),
			"argocd": group("Argo CD, in the same cluster as the published objects.", attributes{
				"namespace": namespace("Argo CD's namespace; `argocd` by default."),
				"application_namespaces": schema.ListAttribute{
					Optional: true, ElementType: types.StringType,
					Validators: []validator.List{listvalidator.ValueStringsAre(checked(argocd.CheckNamespacePattern)...)},
					MarkdownDescription: "Further namespaces with Applications: names, globs such as `team-*`, or `/regular expressions/`. " +
						"A pattern needs a ClusterRole.",
				},
				"values_server": flag("Expect [the server](guides/server.md), and warn if it does not answer " +
					"even where no Application is seen to need it; false by default."),
				"refresh": flag("With false, a change waits for its `helmbridge_refresh` before the sidecar's Applications get it, " +
					"and a write awaits no verdict."),
				"preview": previewAttribute,
				"preview_except": schema.ListAttribute{
					Optional: true, ElementType: types.StringType,
					Validators:          []validator.List{listvalidator.ValueStringsAre(checked(preview.CheckExceptPattern)...)},
					MarkdownDescription: "Applications for which `enforce` only warns, as globs such as `argocd/legacy-*`.",
				},
				"timeout": seconds("Seconds that a `wait_for` goes on while no Application makes progress; 120 by default."),
			}),
		},
	}
}
