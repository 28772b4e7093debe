"""The built-in skills. Each module has one `SkillDefinition`, named as its kind."""
