variable "git_projects" {
  description = "The Argo CD projects whose ConfigMaps are served; \"*\" is all."
  type        = list(string)
}

variable "argocd_namespace" {
  description = "Argo CD's namespace, where the server runs."
  type        = string
  default     = "argocd"
}

variable "values_namespace" {
  description = "The namespace of the published objects. It is made if it is missing, and never deleted."
  type        = string
  default     = "helm-values"
}

variable "image" {
  description = "The server's image. By default the released one of this module's version."
  type        = string
  default     = null
}

variable "chart" {
  description = "Another address of the chart, such as oci://ghcr.io/helmbridge/charts/helmbridge. By default the copy beside this module."
  type        = string
  default     = null
}

variable "values" {
  description = "Further values of the chart, such as { sidecar = { enabled = true } }. The other variables win over them."
  type        = any
  default     = {}
}

variable "terraform_subjects" {
  description = "Who gets the Roles of examples/permissions, as the subjects of a RoleBinding. With none, no such Role is made."
  type        = list(object({ kind = string, name = string, namespace = optional(string) }))
  default     = []
}

variable "workload_namespaces" {
  description = "Where those subjects may also read workloads and pods, so that a wait can name a pod that crashes."
  type        = set(string)
  default     = []
}
