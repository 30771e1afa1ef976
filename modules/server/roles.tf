# Terraform's Roles are read from the manual's one list of permissions.

locals {
  listed_roles = [for text in split("\n---\n", replace(file("${local.examples}/permissions/terraform.yaml"), "\r\n", "\n")) : yamldecode(text)]

  # A listed Role for neither of these namespaces is the one for workloads.
  role_namespaces = {
    "helm-values" = [var.values_namespace]
    "argocd"      = [var.argocd_namespace]
  }

  roles = flatten([
    for role in local.listed_roles : [
      for namespace in try(local.role_namespaces[role.metadata.namespace], var.workload_namespaces) : {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind       = "Role"
        metadata   = { name = "helmbridge-${role.metadata.name}", namespace = namespace }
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
