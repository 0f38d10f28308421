"""T2net, a multiplayer falling-block game on anetpy."""
