name: Build gnn

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gnn:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-22.04, program: gnn }
          - { name: macos-arm64, runner: macos-15, program: gnn }
          - { name: windows-x86_64, runner: windows-2022, program: gnn.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PROGRAM: target/release/${{ matrix.program }}
      ARCHIVE: gnn-${{ matrix.name }}.tar.gz
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release --features parquet,sqlite
      - name: Train on the karate club
        run: '"$PROGRAM"'
      # An archive keeps the permission to execute, which an artifact would lose.
      - name: Pack the program with its licences
        run: tar -czf "$ARCHIVE" LICENSE-APACHE LICENSE-MIT -C target/release "$(basename "$PROGRAM")"
      - uses: actions/upload-artifact@v4
        with:
          name: gnn-${{ matrix.name }}
          path: ${{ env.ARCHIVE }}
          if-no-files-found: error
