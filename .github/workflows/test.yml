name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, targets: lint test }
          - { runner: macos-15, targets: test-portable }
          - { runner: windows-2025, targets: test-portable }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          # One test builds plugins as the first release did.
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/toolchain
      - name: Allow user namespaces, which confine other servers
        if: runner.os == 'Linux'
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: make ${{ matrix.targets }}
