# A tag such as v0.1.0 builds lsc for each system, tries it, and drafts a release with the archives.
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
          # A binary needs the glibc that it was built with, so these are the oldest runners.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          # The main thread gets the 8 MB of stack that it has elsewhere.
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, flags: "-Clink-arg=-STACK:8388608", suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      FLAGS: ${{ matrix.flags }}
      LSC: ${{ github.workspace }}/target/${{ matrix.target }}/release/lsc${{ matrix.suffix }}
      LSC_PDF: ${{ github.workspace }}/target/${{ matrix.target }}/release/lsc-pdf${{ matrix.suffix }}
    steps:
      # The templates of `lsc init` are built in, and must be the same on every system.
      - run: git config --global core.autocrlf false

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          for program in lsc lsc-pdf; do
            cargo +stable rustc --release --locked --package lsc-cli --bin "$program" --target "$TARGET" -- ${FLAGS:+"$FLAGS"}
          done

      - name: Compare the version with the tag
        if: github.ref_type == 'tag'
        run: test "$("$LSC" --version)" = "lsc ${GITHUB_REF_NAME#v}"

      - name: Try it
        working-directory: ${{ runner.temp }}
        run: |
          "$LSC" init project
          cd project
          "$LSC" check
          "$LSC" test
          "$LSC" run overdue --dry-run --fixtures overdue/fixtures.json --out overdue.pdf

      - name: Archive
        run: |
          name=lsc-$TARGET
          mkdir "$name" dist
          cp "$LSC" "$LSC_PDF" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "$name"
          # The binaries hold their dependencies, so they go with their names and licences.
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
          (cd dist && sha256sum -- lsc-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "lsc $GITHUB_REF_NAME" --notes-file notes.md dist/*
