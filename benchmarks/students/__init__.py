"""Speed against accuracy, for several designs of the student."""
