name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  tox:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { env: full, python: "3.11" }
          - { env: upstream, python: "3.11" }
          - { env: gym029, python: "3.11" }
          - { env: py310, python: "3.10" }
          - { env: py311, python: "3.11" }
          - { env: py312, python: "3.12" }
          - { env: py313, python: "3.13" }
          - { env: py314, python: "3.14" }
    env:
      # torch's CPU build is gigabytes smaller.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make test-all TOXFLAGS="-e ${{ matrix.env }} --skip-missing-interpreters false"
