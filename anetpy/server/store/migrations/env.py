"""Alembic runs this, on the connection that `Database` has locked for it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
