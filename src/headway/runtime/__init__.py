"""Bundles, image preparation and the network: what it takes to run the core on real pixels."""
