data "helmbridge_template" "ingress" {
  name       = "ingress-nginx"
  namespace  = "ingress-nginx"
  repository = "https://kubernetes.github.io/ingress-nginx"
  chart      = "ingress-nginx"
  version    = "4.13.3"

  values_sources = [
    { config_map = { name = "ingress-infra" } },
    { inline = { controller = { replicaCount = 3 } } },
  ]
}

resource "terraform_data" "object" {
  for_each = toset(data.helmbridge_template.ingress.object_ids)
  input    = data.helmbridge_template.ingress.objects[each.key]
}
