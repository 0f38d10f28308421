"""A node's open drivers, addressed by the paths that links use."""

import logging
from random import Random
from typing import TYPE_CHECKING

from anetpy.config import Config
from anetpy.driver import Capabilities, Driver, Status
from anetpy.errors import DriverError
from anetpy.impair import as_configured
from anetpy.link import Path

if TYPE_CHECKING:
    from anetpy.node.tracing import Tracer

_log = logging.getLogger("anetpy")


class Drivers(list[Driver]):
    """A path's carrier is an index into this list."""

    def __init__(self, config: Config, tracer: Tracer | None = None) -> None:
        super().__init__()
        self._config = config
        self._tracer = tracer
        self.statuses: list[Status] = []
        """Each driver's status when `note_status` last looked."""

    def add(self, driver: Driver) -> None:
        """Take on an open driver, behind whatever trouble the settings simulate."""
        self.append(driver)
        self.statuses.append(Status.OPENING)
        self.replace(len(self) - 1, driver)

    def replace(self, index: int, driver: Driver) -> None:
        """Put a resumed driver in the place of the one that was detached."""
        seed = self._config.seed
        rng = Random(None if seed is None else seed + index)
        driver = as_configured(driver, self._config, rng)
        self[index] = self._tracer.watch(driver) if self._tracer else driver

    def close(self) -> None:
        """Close them all."""
        for driver in self:
            driver.close()

    def note_status(self, index: int) -> DriverError | None:
        """Log a driver's new status. Return the error if the last working driver has failed."""
        driver = self[index]
        status = self.statuses[index] = driver.status
        if status in (Status.DOWN, Status.FAILED):
            _log.warning("the %s transport is %s: %s", driver.scheme, status.value, driver.error)
        if all(status is Status.FAILED for status in self.statuses):
            return driver.error or DriverError(f"the {driver.scheme} transport failed")
        return None

    def addresses(self) -> list[str]:
        """Return where this machine can be dialled."""
        return [address for driver in self for address in driver.addresses()]

    def capabilities(self, path: Path) -> Capabilities:
        """Describe a direct path."""
        return self[path[0]].capabilities

    def busy_until(self, path: Path) -> float:
        """Return when a direct path will have room."""
        return self[path[0]].busy_until(path[1])

    def describe(self, path: Path) -> str:
        """Return the address at the end of a direct path."""
        return self[path[0]].describe(path[1])

    def trouble(self, path: Path) -> str | None:
        """Return what is wrong with a direct path's driver, if it knows."""
        driver = self[path[0]]
        return str(driver.error) if driver.error and driver.status is not Status.READY else None

    def locate(self, address: str, told_by: Path) -> Path | None:
        """Return the path to an address that the host gave out."""
        index, host = told_by
        driver = self[index]
        if not (driver.capabilities.mesh and address.startswith(f"{driver.scheme}://")):
            return None
        remote = driver.locate(address, host)
        return None if remote is None else (index, remote)

    def serve(self, *, local_only: bool) -> None:
        """Start acting for a host."""
        for driver in self:
            driver.serve(local_only=local_only)
