from spinning import ros  # noqa: F401
