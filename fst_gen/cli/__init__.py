"""Commands: parse the options, call the API, print."""
