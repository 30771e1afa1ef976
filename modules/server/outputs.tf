output "values_namespace" {
  description = "The namespace of the published objects. Whatever uses this output is written after the server runs."
  value       = var.values_namespace
  depends_on  = [helm_release.server]
}
