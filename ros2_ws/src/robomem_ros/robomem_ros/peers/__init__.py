"""The clients and servers through which the nodes call each other."""
