penguins:
  target: local
  outputs:
    local:
      type: duckdb
      path: zoo.duckdb
