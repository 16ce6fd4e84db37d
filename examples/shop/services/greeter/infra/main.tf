# Runs the artifact as a process on this machine. terraform_data is built in, so no provider is downloaded.

variable "belay_artifact" { type = string }
variable "belay_data" { type = string }

# `belay environment set GREETING=…` arrives here.
variable "greeting" {
  type      = string
  default   = "Hello"
  sensitive = true
}

resource "terraform_data" "server" {
  input            = var.belay_data
  triggers_replace = [var.belay_artifact, var.greeting]

  provisioner "local-exec" {
    command = "sh start.sh"
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "kill \"$(cat \"$DATA/pid\")\" || true"
    environment = { DATA = self.input }
  }
}

# Outputs are in the deploy's result, and in `belay service view`.
output "pid_file" {
  value = "${terraform_data.server.output}/pid"
}
