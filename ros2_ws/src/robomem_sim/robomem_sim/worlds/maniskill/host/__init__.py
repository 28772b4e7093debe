"""The simulator's process. Of robomem it imports only `messages`, as its environment has no more."""
