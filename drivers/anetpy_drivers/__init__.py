"""The transports that ship with anetpy, written on its public driver interface."""
