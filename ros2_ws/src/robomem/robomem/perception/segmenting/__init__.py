"""From a view to instances: the pixels of each separate thing."""
