name: Terraform
family: Language tools
outputs:
  - names: [.terraform]
    made_by: {.terraform.lock.hcl: terraform init}
    loses: The selected workspace and the backend's settings are lost.
