"""Export a pickled regressor with orbital, whose pins may need a Python of its own.

Reads (regressor, column names, dialect) on stdin; writes the SQL and the CPU seconds taken as JSON.
"""

import json
import pickle
import sys
import time

import orbital
from sklearn.pipeline import Pipeline

regressor, columns, dialect = pickle.load(sys.stdin.buffer)
features = {name: orbital.types.DoubleColumnType() for name in columns}
start = time.process_time()
parsed = orbital.parse_pipeline(Pipeline([("model", regressor)]), features=features)
sql = orbital.export_sql("data", parsed, dialect=dialect)
json.dump([sql, time.process_time() - start], sys.stdout)
