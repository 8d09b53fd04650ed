"""`headway bench`: how long a frame takes, beside what else a user might run."""
