import pytest

from anetpy.config import Conditions, Config, Logging
from anetpy.errors import ConfigError


@pytest.fixture
def from_ini(tmp_path):
    def read(lines):
        (tmp_path / "dp.ini").write_text(f"[DEBUG]\n{lines}\n", encoding="utf-8")
        return Config.from_ini(tmp_path / "dp.ini")

    return read


def test_every_key_becomes_a_setting(from_ini, tmp_path):
    keys = """pktloss=20 burst=3 backbone_ms=50 jitter_ms=10 reorder=2 duplicate=1 bitsPerSec=28800
        queue_ms=250 mtu=1280 seed=7 timeout=41 portnum=2000 lan=udp://127.0.0.1 fault=2
        nouploadcrash=1 All=1 Warning=Yes Error=On OnceWarning=true OnceError=1 At=1 DumpBuffer=1
        IfEnabled=1 ToNull=0 ToStdout=no ToMono=off ToALogScr=1 ToALog=1 ToLog=1 Logfile=my.log"""
    trouble = {"loss": 0.2, "burst": 3, "delay": 0.05, "jitter": 0.01, "reorder": 0.02}
    switches = dict.fromkeys(Logging.__struct_fields__, True)
    assert from_ini("\n".join(keys.split())) == Config(
        timeout=41,
        port=2000,
        lan="udp://127.0.0.1",
        seed=7,
        fault=True,
        upload_crashes=False,
        conditions=Conditions(**trouble, duplicate=0.01, bandwidth=28800, queue=0.25, mtu=1280),
        logging=Logging(**switches | {"to": "file", "file": str(tmp_path / "my.log")}),
    )


@pytest.mark.parametrize(
    ("line", "conditions"),
    [
        ("pktloss=20%", Conditions(loss=0.2)),
        ("pktloss = 20 % ;note", Conditions(loss=0.2)),
        ("pktloss=20#note", Conditions(loss=0.2)),
        ("pktloss=12,5", Conditions(loss=0.125)),
        ("backbone_ms=50 ms", Conditions(delay=0.05)),
        ("backbone_ms=50.0", Conditions(delay=0.05)),
        ("backbone_ms=1.500", Conditions(delay=1.5)),
        ("BITSPERSEC=28,800", Conditions(bandwidth=28800)),
        ("bitsPerSec=0\npktloss=", Conditions()),
        ("godmode=1\n[Game]\npktloss=x\nlevel one", Conditions()),
    ],
)
def test_values_are_read_as_people_write_them(from_ini, line, conditions):
    assert from_ini(line) == Config(conditions=conditions)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pktloss=101", "pktloss must be a number from 0 to 100"),
        ("pktloss=nan", "pktloss must be a number from 0 to 100"),
        ("pktloss=lots", "pktloss must be .* not 'lots'"),
        ("backbone_ms=-1", "backbone_ms must be a whole number from 0 to 5000"),
        ("backbone_ms=1s", "backbone_ms must be a whole number from 0 to 5000"),
        ("bitspersec=100000001", "bitsPerSec must be a whole number from 0 to 100000000"),
        ("timeout=9", "timeout must be a whole number from 10"),
        ("portnum=80", "portnum must be a whole number from 1024 to 65535"),
        ("ToNull=1\nToLog=maybe", "ToLog must be one of 1, yes"),
        ("pktlos=20", "unknown key 'pktlos'; did you mean pktloss"),
        ("jitter=20", "unknown key 'jitter'; did you mean jitter_ms"),
    ],
)
def test_a_bad_value_names_file_key_and_range(from_ini, line, message):
    with pytest.raises(ConfigError, match=rf"dp\.ini: {message}"):
        from_ini(line)


def test_a_misspelt_section_is_not_passed_over(tmp_path):
    (tmp_path / "dp.ini").write_text("[Debgu]\npktloss=20\n")
    with pytest.raises(ConfigError, match="did you mean Debug"):
        Config.from_ini(tmp_path / "dp.ini")


def test_load_prefers_the_named_file_then_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANETPY_INI", raising=False)
    assert Config.load() == Config()
    (tmp_path / "dp.ini").write_text("timeout=20")
    assert Config.load().timeout == 20
    monkeypatch.setenv("ANETPY_INI", "other.ini")
    with pytest.raises(ConfigError, match=r"other\.ini"):
        Config.load()
    (tmp_path / "other.ini").write_text("[debug]\ntimeout=30")
    assert Config.load().timeout == 30


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        (Config(), "timeout", 0),
        (Config(), "timeout", "15"),
        (Config(), "port", 1.5),
        (Config(), "players_per_machine", True),
        (Config(), "conditions", {"loss": 0.1}),
        (Conditions(), "loss", 20),
        (Conditions(), "delay", float("nan")),
        (Conditions(), "bandwidth", 0),
        (Logging(), "to", "printer"),
    ],
)
def test_settings_made_in_code_are_checked_too(settings, name, value):
    with pytest.raises(ConfigError, match=rf"\.{name} must be"):
        settings.replace(**{name: value})
