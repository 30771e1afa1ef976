terraform import helmbridge_secret.api helm-values/shop-api
