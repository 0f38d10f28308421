import pytest

from anetpy.sim import Network


@pytest.fixture
def net():
    return Network(seed=1, delay=0.02)


@pytest.fixture
def server(net):
    return net.server()


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_dir", lambda *_, **__: str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
