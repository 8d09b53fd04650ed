"""`headway demo`: the shipped clips, through the node, on screen and in a picture."""
