# Microsoft's SQL Server, for the tests. docs/testing.md says how to use it.
services:
  sqlserver:
    image: mcr.microsoft.com/mssql/server:${SQLSERVER_VERSION:-2022}-latest
    platform: linux/amd64
    environment:
      ACCEPT_EULA: "Y"
      MSSQL_PID: Developer
      MSSQL_SA_PASSWORD: Only-for-tests-1
    ports:
      # The password is public, so only this machine may connect.
      - 127.0.0.1:1433:1433
    healthcheck:
      test: ["CMD-SHELL", '/opt/mssql-tools18/bin/sqlcmd -C -b -U sa -P "$$MSSQL_SA_PASSWORD" -Q "SELECT 1"']
      interval: 5s
      timeout: 10s
      retries: 30
