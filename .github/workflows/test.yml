name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    container:
      image: node:${{ matrix.node }}-bookworm
      # The mesh's tests make network namespaces.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - run: brew install ffmpeg liblo mosquitto socat
      - run: npm ci
      - run: node test/slow/first-steps.mjs
      # With CI set, a test fails where it would be skipped for want of a program, and some of those are Linux's alone.
      - run: env -u CI npm test

  windows:
    runs-on: windows-latest
    timeout-minutes: 40
    defaults:
      run: { shell: bash }
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - run: npm ci
      - run: node test/slow/first-steps.mjs
      # The other tests under test/ stop the command by signals, and use named pipes and Unix's programs.
      - run: env -u CI npm test -- src/ test/links/
