name: Report
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: hashicorp/setup-terraform@v3
        with: {terraform_wrapper: false}
      # Log in to your cloud and your cluster here, and set KUBECONFIG.
      # Until the provider is published, keep its zip under terraform.d/plugins/registry.terraform.io/helmbridge/helmbridge/.
      - name: Plan and report
        shell: bash
        run: |
          terraform init
          terraform plan -out plan
          # The provider is the command line too.
          helmbridge=$(find -L .terraform -type f -name 'terraform-provider-helmbridge*')
          terraform show -json plan | "$helmbridge" diff --plan - --format markdown >report.md
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          if [ -s report.md ]; then
            gh pr comment "$NUMBER" --body-file report.md --edit-last --create-if-none
          fi
