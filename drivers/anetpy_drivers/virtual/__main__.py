"""`python -m anetpy_drivers.virtual`: run a cable or a pair of modems until interrupted."""

import signal
import sys
from typing import Annotated

import typer

from anetpy_drivers.serial_address import BAUD_RANGE
from anetpy_drivers.virtual import Cable, ModemPair

Baud = Annotated[int, typer.Option(min=BAUD_RANGE[0], max=BAUD_RANGE[-1], help="The line's speed.")]
Noise = Annotated[float, typer.Option(min=0, max=1, help="The share of bytes to corrupt.")]

app = typer.Typer(help="Serial hardware made of pseudo-terminals.", add_completion=False)


@app.command()
def cable(baud: Baud = 115_200, noise: Noise = 0.0) -> None:
    """Run a null-modem cable."""
    _run(Cable(baud, noise=noise))


@app.command()
def modems(baud: Baud = 33_600, noise: Noise = 0.0) -> None:
    """Run two Hayes modems that can call each other."""
    _run(ModemPair(baud, noise=noise))


def _run(hardware: Cable | ModemPair) -> None:
    if sys.platform == "win32":
        raise NotImplementedError
    endings = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    signal.pthread_sigmask(signal.SIG_BLOCK, endings)
    with hardware:
        host, guest = hardware.addresses
        typer.echo(f"Host at: {host}\nJoin at: {guest}\nPress Ctrl+C to stop.")
        signal.sigwait(endings)


if __name__ == "__main__":
    app()
