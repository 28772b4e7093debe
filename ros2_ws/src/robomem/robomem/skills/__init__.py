"""What the arm can do. `kinds/` has one module for each skill, and a plugin can add another."""
