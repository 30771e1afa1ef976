import {
  to       = helmbridge_secret.api
  identity = { namespace = "helm-values", name = "shop-api" }
}
