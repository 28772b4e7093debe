name: test
on: [push, pull_request]
permissions: {contents: read}

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      matrix: {python: ["3.11", "3.12"]}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "${{ matrix.python }}"}
      - run: sudo apt-get update && sudo apt-get install -y libfontconfig1 libxkbcommon0
      - run: ./run lint
      - run: ./run test -n 2
