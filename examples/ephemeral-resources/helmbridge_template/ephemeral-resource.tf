# The run fails if the chart does not render with the real secrets, and nothing is stored.
ephemeral "helmbridge_template" "check" {
  name           = "shop"
  chart          = "oci://registry.example/charts/shop:1.4.2"
  values_sources = [{ config_map = { name = "shop-infra" } }, { secret = { name = "shop-api" } }]
}
