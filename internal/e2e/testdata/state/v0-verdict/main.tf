resource "helmbridge_config_map" "object" {
  name            = "object"
  labels          = { team = "shop" }
  annotations     = { note = "kept" }
  argocd_projects = ["shop"]
  values          = { id = "012345678901", none = null, zones = tomap({ a = "Z1" }), ports = tolist([80, 443]), empty = {} }
  data            = { removable = "1" }
}

resource "helmbridge_config_map" "text" {
  name   = "text"
  key    = "prod.yaml"
  values = "# as written\nreplicas: 3\n"
}

resource "helmbridge_secret" "stored" {
  name   = "stored"
  values = { password = "stored" }
  data   = { removable = "1" }
}

resource "helmbridge_secret" "write_only" {
  name               = "write-only"
  values_wo          = { password = uuid() }
  values_wo_revision = 1
  data_wo            = { user = "u", removable = "1" }
}

resource "helmbridge_secret" "sourced" {
  name           = "sourced"
  values_sources = [helmbridge_secret.stored.ref, { inline = "x", target_path = "a.b" }]
}

resource "helmbridge_refresh" "all" {
  values_sources = [helmbridge_config_map.object.ref]
}

resource "helmbridge_application" "plugin" {
  name           = "plugin"
  destination    = { namespace = "shop" }
  repository     = "oci://registry.example/charts"
  chart          = "shop"
  version        = "1.4.2"
  values_sources = [helmbridge_config_map.object.ref]
  spec           = { syncPolicy = { automated = { prune = true } } }
}

resource "helmbridge_application" "native" {
  name           = "native"
  destination    = { name = "spoke" }
  repository     = "https://git.example/shop.git"
  path           = "chart"
  delivery       = "native"
  values_sources = [helmbridge_config_map.text.ref]
}

resource "helmbridge_cluster_values" "shop" {
  cluster = "cluster"
  name    = "shop"
  values  = { replicas = 3 }
}

data "helmbridge_values" "merged" {
  values_sources = [helmbridge_config_map.object.ref, helmbridge_secret.sourced.ref]
}

output "merged" {
  value = nonsensitive(data.helmbridge_values.merged.values_yaml)
}

resource "helmbridge_config_map" "bytes" {
  name            = "bytes"
  argocd_projects = ["shop"]
  binary_data     = { store = "/wD+" }
  data            = { marker = "(as in the cluster)" }
  wait_for        = "synced"
}

resource "helmbridge_secret" "keystore" {
  name             = "keystore"
  binary_data      = { public = "/w==" }
  binary_data_wo   = { store = base64encode(uuid()) }
  data_wo_revision = 1
}

resource "helmbridge_refresh" "waiting" {
  values_sources = [helmbridge_config_map.bytes.ref]
  wait_for       = "rendered"
}

resource "helmbridge_application" "patched" {
  name           = "patched"
  destination    = { namespace = "shop" }
  repository     = "https://charts.example"
  chart          = "shop"
  version        = "1.4.2"
  helm_version   = 4
  kube_version   = "1.34"
  api_versions   = ["example.org/v1"]
  values_sources = [{ inline = false, under = "debug" }, { file = "sealed.yaml", decrypt = "none" }]
  patches        = [{ target = { kind = "Deployment" }, patch = [{ op = "remove", path = "/spec/replicas" }] }]
}

resource "helmbridge_application" "root" {
  name        = "root"
  destination = { namespace = "argocd" }
  repository  = "https://git.example/gitops.git"
  path        = "apps"
}
