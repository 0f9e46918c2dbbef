"""Scripts that run other libraries' optimizers, each in an environment of its own."""
