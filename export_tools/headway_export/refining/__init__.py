"""Refines a bundle with its robot's runs, without the recordings that it was trained on."""
