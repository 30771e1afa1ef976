terraform {
  required_providers {
    helmbridge = { source = "helmbridge/helmbridge" }
  }
}
