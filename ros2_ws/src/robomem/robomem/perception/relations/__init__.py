"""What rests on or in what, what hides what, and what the hand holds, from measured geometry."""
