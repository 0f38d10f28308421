"""The real SDK on a simulated network and virtual time, repeatable from a seed."""

from anetpy.config import Conditions
from anetpy.sim.machine import Machine
from anetpy.sim.nat import Nat, Router
from anetpy.sim.network import Network

__all__ = ["Conditions", "Machine", "Nat", "Network", "Router"]
