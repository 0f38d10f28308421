"""Drives real drivers by hand."""

import select
import time


def no_wake():
    pass


def until(driver, done, patience=20):
    """Call `receive` until `done(arrivals so far)`, and return them as (remote, datagram)."""
    got, give_up = [], time.monotonic() + patience
    while not done(got):
        assert time.monotonic() < give_up, f"only got {got[:10]}"
        select.select(driver.handles(), [], [], 0.01)
        got += [(remote, one) for remote, many in driver.receive(time.monotonic()) for one in many]
    return got


def collect(driver, count=1):
    return until(driver, lambda got: len(got) >= count)


def greet(guest, host):
    """Exchange a datagram each way, and return the host's name for the guest."""
    guest.send(guest.target, [b"hello"], 0)
    [(remote, datagram)] = collect(host)
    host.send(remote, [b"welcome"], 0)
    assert (datagram, collect(guest)) == (b"hello", [(guest.target, b"welcome")])
    return remote


def port_of(driver):
    return int(driver.addresses()[0].rpartition(":")[2])
