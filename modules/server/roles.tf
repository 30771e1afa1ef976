# Terraform's Roles are read from the manual's one list of permissions.

locals {
  listed_roles = [for text in split("\n---\n", replace(file("${local.examples}/permissions/terraform.yaml"), "\r\n", "\n")) : yamldecode(text)]

  # By the namespace in that list. A Role for any other is the one for workloads.
  role_places = {
    "helm-values" = { name = "helmbridge-terraform", namespaces = [var.values_namespace] }
    "argocd"      = { name = "helmbridge-terraform", namespaces = [var.argocd_namespace] }
  }
  workloads_place = { name = "helmbridge-terraform-workloads", namespaces = var.workload_namespaces }

  placed_roles = [for role in local.listed_roles : merge(role, try(local.role_places[role.metadata.namespace], local.workloads_place))]

  roles = flatten([
    for role in local.placed_roles : [
      for namespace in role.namespaces : {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind       = "Role"
        metadata   = { name = role.name, namespace = namespace }
        rules      = role.rules
      }
    ] if length(var.terraform_subjects) > 0
  ])

  role_bindings = [
    for role in local.roles : {
      apiVersion = "rbac.authorization.k8s.io/v1"
      kind       = "RoleBinding"
      metadata   = role.metadata
      roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = "Role", name = role.metadata.name }
      subjects   = [for subject in var.terraform_subjects : { for key, value in subject : key => value if value != null }]
    }
  ]
}
