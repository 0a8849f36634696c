"""One module for each subcommand of `noisetrack`. Each is imported only when it is called."""
