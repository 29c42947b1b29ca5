"""Jinja's expressions, on a record's values. Imported only for a grammar that has one."""
