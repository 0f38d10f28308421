"""What a server keeps: SQLite for one server, or PostgreSQL for several.

Each query is a function of a connection, and `Database.run` makes one transaction of it. They all
block, so the packet loop hands them to its workers.
"""

from anetpy.server.store.database import Database, StoreError

__all__ = ["Database", "StoreError"]
