import {
  to       = helmbridge_config_map.infra
  identity = { namespace = "helm-values", name = "shop-infra" }
}
