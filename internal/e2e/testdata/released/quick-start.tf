terraform {
  required_providers {
    helm       = { source = "hashicorp/helm", version = "~> 3.0" }
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

provider "helm" {
  kubernetes = { config_path = "~/.kube/config" }
}

provider "helmbridge" {
  kubernetes = { config_path = "~/.kube/config" }
}

variable "image" {}

locals {
  project = "default" # the Argo CD project
}

resource "helmbridge_config_map" "podinfo" {
  name             = "podinfo"
  create_namespace = true
  argocd_projects  = [local.project]
  values           = { ui = { message = "Hello from Terraform" } }
}

resource "helm_release" "helmbridge" {
  name      = "helmbridge"
  namespace = "argocd"
  chart     = "${path.module}/../server"
  values = [yamlencode({
    image           = var.image
    gitProjects     = [local.project]
    valuesNamespace = helmbridge_config_map.podinfo.namespace
  })]
}
