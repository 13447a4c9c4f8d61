# A tag such as v0.1.0 builds lsc and the Python package for each system, tries them, and drafts a release.
# Started by hand, it only builds and tries them.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      LSC: ${{ github.workspace }}/target/${{ matrix.target }}/release/lsc${{ matrix.suffix }}
      LSC_PDF: ${{ github.workspace }}/target/${{ matrix.target }}/release/lsc-pdf${{ matrix.suffix }}
    steps:
      # The templates of `lsc init` are built in, and must be the same on every system.
      - run: git config --global core.autocrlf false

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # As `cargo build --release` does, maturin takes the profile from Cargo.toml and the flags from .cargo/config.toml.
      # Do not set RUSTFLAGS, which would replace those flags. On Linux it builds in a container with glibc 2.28.
      - name: Build lsc
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist

      - name: Build the Python package
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist --manifest-path python/Cargo.toml

      - name: Install the wheels
        run: |
          python -m pip install --no-index --find-links dist lsc logicscript
          python -m pip install --constraint .ci/requirements.txt pydantic pytest

      - name: Compare the version with the tag
        if: github.ref_type == 'tag'
        run: test "$(lsc --version)" = "lsc ${GITHUB_REF_NAME#v}"

      - name: Try lsc
        working-directory: ${{ runner.temp }}
        run: |
          lsc init project
          cd project
          lsc check
          lsc test
          lsc run overdue --dry-run --fixtures overdue/fixtures.json --out overdue.pdf

      - name: Test the Python package
        run: pytest python/tests

      # The same binaries as in the wheel.
      - name: Archive
        run: |
          name=lsc-$TARGET
          mkdir "$name"
          cp "$LSC" "$LSC_PDF" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$name"
          # The binaries hold their dependencies, so they go with their names and licences.
          rustup toolchain install stable --profile minimal
          cargo +stable tree --locked --package lsc-cli --target "$TARGET" --edges normal,no-proc-macro \
            --prefix none --format '{p} | {l} | {r}' | grep -v '(\*)$' | sort -u >"$name/DEPENDENCIES.txt"
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$name.zip" "$name"; else tar -czf "dist/$name.tar.gz" "$name"; fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { wanted = ($2 == version); next } wanted' CHANGELOG.md >notes.md
          test -s notes.md || { echo "::error::CHANGELOG.md has no section for $GITHUB_REF_NAME."; exit 1; }
          (cd dist && sha256sum -- lsc-* logicscript-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "lsc $GITHUB_REF_NAME" --notes-file notes.md dist/*
