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

module "server" {
  source       = "../../modules/server"
  image        = var.image
  git_projects = [local.project]
}

resource "helmbridge_config_map" "podinfo" {
  name            = "podinfo"
  argocd_projects = [local.project]
  values          = { ui = { message = "Hello from Terraform" } }
  depends_on      = [module.server]
}
