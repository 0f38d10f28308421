"""A pytest plugin, active wherever anetpy is installed, that offers the `network` fixture."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from anetpy.sim import Network


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("anetpy").addoption(
        "--network-seed", type=int, default=0, help="the seed of the `network` fixture (default 0)"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "anet(seed=0, loss=0, delay=0, ...): the keywords of the `network` fixture"
    )


@pytest.fixture
def network(request: pytest.FixtureRequest) -> Network:
    """An `anetpy.sim.Network`. Describe it with `@pytest.mark.anet(loss=0.2, delay=0.05)`.

    Marks on the module, the class and the test add up, and the nearest wins.
    """
    from anetpy.sim import Network

    keywords = {"seed": request.config.getoption("--network-seed")}
    for mark in reversed(list(request.node.iter_markers("anet"))):
        keywords |= mark.kwargs
    return Network(**keywords)
