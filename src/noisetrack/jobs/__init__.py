"""What the workflow's rules call: steps, records, paths and the worker."""
