name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The oldest Rust that the crates support. A newer one brings new lints, which would fail an unchanged project.
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: .ci/run
