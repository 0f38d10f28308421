"""Fuzz targets. Each module has `seeds()`, and `run(data)`, which raises only on a fault."""

TARGETS = {
    "link": ("anetpy.link",),
    "session": ("anetpy.session",),
    "server": ("anetpy.server", "anetpy.lobby", "anetpy.node"),
    "games": ("anetpy.kit", "anetpy.session.codec", "t2net", "kamikaze", "strategia", "gamenet"),
    "serial_lines": ("anetpy_drivers",),
    "freeze": ("anetpy.node.freezing", "anetpy.session", "anetpy.link.frozen"),
    "replay": ("t2net.replay", "t2net.rules", "t2net.views", "t2net.notices"),
    "theme": ("anetpy.files", "t2net.window.theme", "t2net.window.skin", "t2net.window.sound"),
}
"""Each target's module, and the code whose coverage guides its fuzzer."""
