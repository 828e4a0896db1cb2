name: Toolchain
description: Installs Rust with its WebAssembly target, Python and make.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    - shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt --target wasm32-wasip2
        rustup default 1.95
    - if: runner.os == 'Windows'
      shell: bash
      run: choco install make --yes --no-progress
