"""A task like an ordinary lab's: a mug goes on a plate, among things that lie anywhere."""
