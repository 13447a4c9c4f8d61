# Checks and tests every app. It needs no secret. It builds lsc from your copy of its source: set the repository
# variables LSC_REPOSITORY to that copy's owner/name, and LSC_REF to a commit or a tag.
name: LogicScript
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - name: Require the source of lsc
        if: vars.LSC_REPOSITORY == ''
        run: |
          echo "::error::Set the repository variables LSC_REPOSITORY and LSC_REF."
          exit 1

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # The wheel of a release holds a ready-made lsc.
      - name: Install lsc
        env:
          GH_TOKEN: ${{ github.token }}
          LSC_REPOSITORY: ${{ vars.LSC_REPOSITORY }}
          LSC_RELEASE: ${{ vars.LSC_RELEASE }}
        working-directory: ${{ runner.temp }}
        run: |
          gh release download "${LSC_RELEASE:?Set this repository variable to a tag of lsc, such as v0.1.0}" \
            --repo "${LSC_REPOSITORY:?Set this repository variable to the owner/name that has the releases of lsc}" \
            --pattern "lsc-*-manylinux*_$(uname -m).whl"
          pipx install ./lsc-*.whl

      - name: Check the scripts
        run: lsc check --format github --deny-warnings

      - name: Test them
        run: lsc test
