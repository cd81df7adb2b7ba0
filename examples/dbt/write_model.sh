#!/bin/sh
# Writes models/scored_penguins.sql. Run it again whenever the model is retrained.
set -e
cd "$(dirname "$0")"
query=$(treecompile build ../penguins/model.json --target sql --dialect duckdb --keep species)
cat > models/scored_penguins.sql <<SQL
WITH data AS (SELECT * FROM {{ ref('penguins') }})
SELECT * FROM (
{% raw %}
$query
{% endraw %}
) AS scored
SQL
