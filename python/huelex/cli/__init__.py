"""The `huelex` command: one module per subcommand."""
