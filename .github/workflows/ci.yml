name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  suite:
    name: SQL Server ${{ matrix.version }}, PostgreSQL and DuckDB
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        version: ["2019", "2022"]
    env:
      SQLSERVER_VERSION: ${{ matrix.version }}
      CRONO_TEST_SQLSERVER_URL: sqlserver://sa:Only-for-tests-1@127.0.0.1/master?trust_server_certificate=true
    steps:
      - uses: actions/checkout@v4
      # The expected compile errors are this version's.
      - run: rustup toolchain install 1.95 --profile minimal && rustup override set 1.95
      - run: docker compose up --wait
      # With CI set, the tests would require public data that is not in this repository.
      - run: env -u CI cargo xtask test
      - if: failure()
        run: docker compose logs --tail 200
