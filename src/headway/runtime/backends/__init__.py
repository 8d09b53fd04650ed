"""What runs a bundle's network. Each library is imported only when its back end is tried."""
