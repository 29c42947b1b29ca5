"""Many jobs from one TOML file, on local processes or a Dask cluster."""
