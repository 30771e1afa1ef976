terraform import helmbridge_config_map.infra helm-values/shop-infra
