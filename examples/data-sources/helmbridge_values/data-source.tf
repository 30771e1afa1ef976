data "helmbridge_values" "shop" {
  values_sources = [
    { file = "${path.module}/values.yaml" },
    { config_map = { name = "shop-infra" } },
    { config_map = { name = "overrides" }, optional = true },
    { inline = { replicaCount = 3 } },
  ]
}

output "who_set_what" {
  value = data.helmbridge_values.shop.origins
}
