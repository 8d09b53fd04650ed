"""Whether Headway helps a policy to learn, in the simulator."""
