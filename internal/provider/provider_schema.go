package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/helmbridge/terraform-provider-helmbridge/internal/kube"
	"github.com/helmbridge/terraform-provider-helmbridge/internal/preview"
)

func (*helmbridge) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	type attributes = map[string]schema.Attribute
	required := func(doc string) schema.Attribute {
		return schema.StringAttribute{Required: true, MarkdownDescription: doc}
	}
	group := func(doc string, a attributes) schema.Attribute {
		return schema.SingleNestedAttribute{Optional: true, MarkdownDescription: doc, Attributes: a}
	}
	logins := func(doc, url string, own attributes) schema.Attribute {
		all := attributes{
			"url":                required("The login serves everything under this URL, such as `" + url + "`. The longest match wins."),
			"username":           optionalText("User name."),
			"password":           optionalSecret("Password or token."),
			"ca_certificate":     optionalText("PEM certificates that the server's must be signed by."),
			"client_certificate": optionalText("PEM client certificate."),
			"client_key":         optionalSecret("PEM key of the client certificate."),
			"insecure":           optionalFlag("Skip the check of the server's certificate."),
			"plain_http":         optionalFlag("Reach an OCI registry without TLS."),
			"pass_credentials":   optionalFlag("Also send the login to other hosts that an index or a redirect names."),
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
				"config_path":              optionalText("A kubeconfig file. Defaults to `KUBE_CONFIG_PATH`."),
				"config_paths":             optionalList("Kubeconfig files to merge, if `config_path` is not set. Defaults to `KUBE_CONFIG_PATHS`."),
				"config_context":           optionalText("The kubeconfig's context. Defaults to `KUBE_CTX`, then to the current one."),
				"config_context_auth_info": optionalText("The kubeconfig's user, instead of the context's. Defaults to `KUBE_CTX_AUTH_INFO`."),
				"config_context_cluster":   optionalText("The kubeconfig's cluster, instead of the context's. Defaults to `KUBE_CTX_CLUSTER`."),
				"host":                     optionalText("The API server's address; HTTPS unless it names a scheme. Defaults to `KUBE_HOST`."),
				"token":                    optionalSecret("Bearer token. Defaults to `KUBE_TOKEN`."),
				"username":                 optionalText("User for basic authentication. Defaults to `KUBE_USER`."),
				"password":                 optionalSecret("Password for basic authentication. Defaults to `KUBE_PASSWORD`."),
				"client_certificate":       optionalText("PEM client certificate. Defaults to `KUBE_CLIENT_CERT_DATA`."),
				"client_key":               optionalSecret("PEM key of the client certificate. Defaults to `KUBE_CLIENT_KEY_DATA`."),
				"cluster_ca_certificate":   optionalText("PEM certificates that the server's must be signed by. Defaults to `KUBE_CLUSTER_CA_CERT_DATA`."),
				"tls_server_name":          optionalText("The name expected in the server's certificate. Defaults to `KUBE_TLS_SERVER_NAME`."),
				"insecure":                 optionalFlag("Skip the check of the server's certificate. Defaults to `KUBE_INSECURE`."),
				"proxy_url":                optionalText("An `http`, `https` or `socks5` proxy. Defaults to `KUBE_PROXY_URL`."),
				"in_cluster":               optionalFlag("Use the service account of the pod that runs Terraform, instead of any other setting."),
				"timeout": optionalSeconds("Seconds to wait for one answer; 30 by default. " +
					"A request that times out is tried twice; after 429, 5xx or a reset, six times."),
				"exec": group("A credential plugin, such as `aws eks get-token`. It cannot prompt.", attributes{
					"api_version": required("For example `client.authentication.k8s.io/v1beta1`."),
					"command":     required("The program."),
					"args":        optionalList("Its arguments."),
					"env":         schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Additions to its environment."},
				}),
			}),
			"registries": logins("Logins for OCI registries. Without a match, Docker's credential files and helpers are used.", "oci://registry.example", nil),
			"repositories": logins("Logins for classic chart repositories, and for the Git repositories that a preview reads. "+
				"Unlike a data source's `repository_password`, they stay out of the state.", "https://charts.example/stable", attributes{
				"name":              optionalText("Lets a template or a chart's dependency write this `url` as `@name` or `alias:name`."),
				"skip_digest_check": optionalFlag("Accept archives whose digest differs from the one in the repository's index."),
				"ssh_private_key":   optionalSecret("An SSH key without a passphrase, for a `url` such as `git@git.example:team` or `ssh://git.example/team`."),
				"ssh_known_hosts":   optionalText("The SSH server's keys, as `ssh-keyscan` prints them. Required with `ssh_private_key`, unless `insecure` is set."),
			}),
			"values_namespace": optionalText("The namespace of objects and sources that name none; `helm-values` by default. "+
				"Keep it equal to the plugin's `HELMBRIDGE_NAMESPACE`.", checked(kube.CheckNamespace)...),
			"change_cause": optionalText("Why the objects change, for their [history](guides/history.md). It never makes a diff. " +
				"Defaults to `HELMBRIDGE_CHANGE_CAUSE`, then to the run of HCP Terraform, Atlantis, GitHub Actions or GitLab."),
			"helm_version": optionalText("The Helm that renders templates, and Applications that use the plugin, unless they name one: `3`, the default, or `4`.",
				checked(checkHelmVersion)...),
			"cache_dir": optionalText("Where indexes and chart archives are kept. " +
				"Defaults to `HELMBRIDGE_CACHE_DIR`, then to `helmbridge` in the user's cache folder. `\"\"` turns the cache off."),
			"helm_plugins_dir":     optionalText("A folder of Helm downloader plugins, for schemes such as `s3://`. None is loaded by default."),
			"allow_remote_schemas": optionalFlag("Let a chart's `values.schema.json` refer to `http` and `https` URLs."),
			"git_crypt_key":        optionalSecret("The output of `git-crypt export-key`, base64-encoded."),
			"sops": group("Keys for SOPS. A backend that has none here uses sops' usual environment. "+
				"Pass keys as ephemeral variables, since a plan file holds all others.", attributes{
				"age_key":               optionalSecret("age identities, one a line, or an unencrypted SSH private key."),
				"pgp_key":               optionalSecret("Armored PGP private keys."),
				"pgp_passphrase":        optionalSecret("The passphrase of `pgp_key`."),
				"aws_access_key_id":     optionalText("Access key for AWS KMS."),
				"aws_secret_access_key": optionalSecret("Secret key for AWS KMS."),
				"aws_session_token":     optionalSecret("Session token for AWS KMS."),
				"gcp_credentials":       optionalSecret("The content of a credentials file for GCP KMS."),
				"gcp_access_token":      optionalSecret("Access token for GCP KMS."),
				"azure_tenant_id":       optionalText("Tenant for Azure Key Vault."),
				"azure_client_id":       optionalText("Client for Azure Key Vault."),
				"azure_client_secret":   optionalSecret("Client secret for Azure Key Vault."),
				"azure_vault_urls":      optionalList("The Azure vaults that a file may name. None by default."),
				"vault_token":           optionalSecret("Token for Vault's transit engine."),
				"vault_addresses":       optionalList("The Vault addresses that a file may name, beside `VAULT_ADDR`."),
				"timeout":               optionalSeconds("Seconds to decrypt one file; 30 by default."),
			}),
			"argocd": group("Argo CD, in the same cluster as the published objects.", attributes{
				"namespace": optionalText("Argo CD's namespace; `argocd` by default.", checked(kube.CheckNamespace)...),
				"application_namespaces": optionalList("Further namespaces with Applications: names, globs such as `team-*`, or `/regular expressions/`. "+
					"A pattern needs a ClusterRole.",
					listvalidator.ValueStringsAre(checked(kube.CheckNamespacePattern)...)),
				"values_server": optionalFlag("Expect [the server](guides/server.md), and warn if it does not answer " +
					"even where no Application is seen to need it; false by default."),
				"refresh": optionalFlag("With false, a change waits for its `helmbridge_refresh` before the sidecar's Applications get it, " +
					"and a write awaits no verdict."),
				"preview": optionalText("`off`, the default, `warn` or `enforce`. A plan that changes an object or an Application renders each Application "+
					"that it reaches, and lists the objects and fields that change. With `enforce`, one that would stop rendering, or cannot be previewed, is an error. "+
					"See [Preview](guides/preview.md).", stringvalidator.OneOf(previewOff, previewWarn, previewEnforce)),
				"preview_except": optionalList("Applications for which `enforce` only warns, as globs such as `argocd/legacy-*`.",
					listvalidator.ValueStringsAre(checked(preview.CheckExceptPattern)...)),
				"timeout": optionalSeconds("Seconds that a `wait_for` goes on while no Application makes progress. " +
					"By default a rollout or hook that is under way gets 660, and anything else 120."),
			}),
		},
	}
}
