package e2e

import "testing"

func TestPluginGivesTheHydratorNoSecret(t *testing.T) {
	p := newPluginRun(t).with("KUBE_VERSION", "").with("KUBE_API_VERSIONS", "")
	p.publish("ConfigMap", "infra", "shop", "tag: public")
	p.publish("Secret", "api", "shop", "tag: CANARY")
	p.from("- configMap: {name: infra}").renders(`tag: "public"`)
	for _, secret := range []string{"{secret: {name: api}}", "{configMap: {name: infra}, decrypt: sops}", "{file: 'secrets://a.yaml', optional: true}"} {
		p.from("[{inline: {a: 1}}, " + secret + "]").fails("valuesSources[1] is secret, and sourceHydrator would commit its content to Git")
	}
}

func TestPluginGivesAnUploadedChartNoSecret(t *testing.T) {
	p := newPluginRun(t).with("ARGOCD_APP_REVISION", "streamed")
	p.publish("ConfigMap", "infra", "shop", "tag: public")
	p.publish("Secret", "api", "shop", "tag: CANARY")
	p.from("- configMap: {name: infra}").renders(`tag: "public"`)
	for _, secret := range []string{"{secret: {name: api}}", "{configMap: {name: infra}, decrypt: sops}", "{file: 'secrets://a.yaml', optional: true}"} {
		p.from("[{inline: {a: 1}}, " + secret + "]").fails("valuesSources[1] is secret, and an uploaded chart could show its content")
	}
}
