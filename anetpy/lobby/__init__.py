"""The game server's messages, and the client's side of them. Nothing here does I/O."""
