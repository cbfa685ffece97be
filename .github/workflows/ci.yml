name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  RUST: "1.95.0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup default "$RUST"
      - run: .ci/run

  build:
    name: build (${{ matrix.target }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      NAME: rowmill-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUST }}
          target: ${{ matrix.target }}
          args: --release --out dist
          manylinux: "2_28"
          # OpenSSL's build needs more of Perl than that image has.
          before-script-linux: dnf install -y perl-core
      - name: Pack the wheel's binary with the examples and the docs
        run: |
          python -m zipfile --extract dist/*.whl wheel
          mkdir "$NAME"
          cp -R wheel/*.data/scripts/* examples docs README.md LICENSE "$NAME"
          chmod +x "$NAME"/rowmill*
          tar -czf "dist/$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ env.NAME }}
          path: dist
      - name: Install the wheel and run the example
        run: |
          python -m pip install --no-index dist/*.whl
          cd "$NAME"
          rowmill run examples/sales/warehouse.yaml
          python ../scripts/check_example.py examples/sales

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --file Containerfile --tag rowmill --build-arg PACKAGES=dotnet-sdk-10.0 .
      - name: Run the example
        run: |
          docker run --rm --user "$(id -u)" --volume "$PWD:/work" rowmill run examples/sales/warehouse.yaml --no-history
          python3 scripts/check_example.py examples/sales
