name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.15-bookworm # Debian, whose Chromium the browser tests drive
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one test installs from this clone's git URL
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
