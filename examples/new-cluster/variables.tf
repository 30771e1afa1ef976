variable "image" {
  description = "The server's image."
  type        = string
}
