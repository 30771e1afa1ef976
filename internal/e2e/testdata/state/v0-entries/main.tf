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

resource "helmbridge_config_map" "tenant" {
  for_each            = toset(["shop", "blog"])
  name                = "tenants"
  key                 = "${each.key}.yaml"
  shared              = true
  delete_applications = true
  argocd_projects     = [each.key]
  values              = { name = each.key }
  allow_overridden    = ["name"]
}

resource "helmbridge_config_map" "atomic" {
  name             = "atomic"
  argocd_projects  = ["shop"]
  values           = { database = { host = "db" } }
  allow_overridden = ["database.host"]
  wait_for         = "healthy"
  atomic           = true
  timeout          = 600
}

resource "helmbridge_secret" "waiting" {
  name             = "waiting"
  values           = { password = "stored" }
  allow_overridden = ["password"]
  timeout          = 600
}

resource "helmbridge_refresh" "limited" {
  values_sources = [helmbridge_config_map.atomic.ref]
  timeout        = 600
}
