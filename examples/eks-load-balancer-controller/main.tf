# Hands an EKS cluster's outputs to the AWS Load Balancer Controller, which Argo CD deploys.

terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}

# The outputs could as well come from a module in this configuration: the
# provider connects only once they are known.
data "terraform_remote_state" "eks" {
  backend = "s3"
  config  = { bucket = "example-state", key = "eks.tfstate", region = "eu-west-1" }
}

locals {
  eks = data.terraform_remote_state.eks.outputs
}

provider "helmbridge" {
  kubernetes = {
    host                   = local.eks.cluster_endpoint
    cluster_ca_certificate = base64decode(local.eks.cluster_certificate_authority_data)
    exec = {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "aws"
      args        = ["eks", "get-token", "--cluster-name", local.eks.cluster_name]
    }
  }
}

resource "helmbridge_config_map" "controller" {
  name             = "aws-load-balancer-controller"
  create_namespace = true
  argocd_projects  = ["platform"]

  values = {
    clusterName = local.eks.cluster_name
    vpcId       = local.eks.vpc_id
    serviceAccount = {
      annotations = { "eks.amazonaws.com/role-arn" = local.eks.load_balancer_controller_role_arn }
    }
  }
}

resource "helmbridge_application" "controller" {
  name        = "aws-load-balancer-controller"
  project     = "platform"
  destination = { namespace = "kube-system" }

  repository     = "https://aws.github.io/eks-charts"
  chart          = "aws-load-balancer-controller"
  version        = "1.13.4"
  values_sources = [helmbridge_config_map.controller.ref]

  spec = { syncPolicy = { automated = { prune = true } } }
}
