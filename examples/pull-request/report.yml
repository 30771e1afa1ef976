name: Report
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency: report-${{ github.event.number }}
jobs:
  report:
    # A fork's pull request gets no secrets to reach the cluster, and may not comment.
    if: github.event.pull_request.head.repo.full_name == github.repository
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
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          # By this first line the job finds its own comment. Give each report of a repository another.
          MARKER: <!-- helmbridge report -->
        run: |
          [ -s report.md ] || exit 0
          { echo "$MARKER"; echo; cat report.md; } >comment.md
          issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
          own='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$own" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
