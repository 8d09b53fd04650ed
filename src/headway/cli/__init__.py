"""The `headway` command. Each module imports what it needs only when it runs."""
