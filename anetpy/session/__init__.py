"""Many machines in one session: roster, groups, variables, routing and migration.

Nothing here does I/O or reads a clock. `core.Core` ties the parts together.
"""
