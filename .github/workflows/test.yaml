name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y debian-archive-keyring
      # The lab boots hosts in namespaces, which takes root.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run
