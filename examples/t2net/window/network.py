"""What the window shows of the network: the clients list, and the overlay of ping and traffic."""

from functools import partial

from pygame import Rect, Surface

from anetpy_games import fonts
from t2net.table import Client, Table
from t2net.window.dialog import Dialog, Row, Rows
from t2net.window.skin import Skin
from t2net.window.ui import Command, Ui

SAMPLE_SECONDS = 1.0


def link_quality(client: Client) -> str:
    player = client.player
    if client.is_local:
        return "this machine"
    if player.quiet:
        return "not answering"
    if player.rtt is None:
        return "not measured yet"
    return f"{player.rtt * 1000:.0f} ms, {player.loss:.0%} lost"


class ClientsDialog(Dialog):
    def __init__(self, ui: Ui, table: Table) -> None:
        super().__init__(ui, "Clients", (748, 350))
        self._table = table
        self.clients = Rows(ui, Rect(0, 0, 748, 350), self.body, ("Not connected yet", ""))
        self.buttons(("Done", self.close), cancel=False)

    def update(self) -> None:
        self.clients.show([self._row(client) for client in self._table.clients()])

    def _row(self, client: Client) -> Row:
        table = self._table
        roles = {
            "host": client.is_host,
            "in control": client.has_control,
            "spectator": client.is_spectator,
        }
        facts = [
            *filter(roles.get, roles),
            link_quality(client),
            "" if client.is_local else client.address,
        ]
        buttons: dict[str, Command] = {}
        if table.session.is_host and not client.is_local:
            if client.has_control:
                buttons["Take control back"] = partial(table.give_control, None)
            else:
                buttons["Give control"] = partial(table.give_control, client)
            buttons["Make host"] = partial(table.transfer, client)
            buttons["Kick"] = partial(table.kick, client)
        return Row(
            client.player.id, ", ".join(client.names), " · ".join(filter(None, facts)), buttons
        )


class Overlay:
    """Ping, loss and traffic, sampled once a second."""

    def __init__(self, table: Table, skin: Skin) -> None:
        self.lines: list[tuple[str, str]] = []
        self._table = table
        self._skin = skin
        self._counted = table.session.stats
        self._seconds = 0.0
        self._picture = self._sample()

    def update(self, seconds: float) -> None:
        self._seconds += seconds
        if self._seconds >= SAMPLE_SECONDS:
            self._picture = self._sample()

    def draw(self, window: Surface, area: Rect) -> None:
        window.blit(self._picture, self._picture.get_rect(bottomright=area.bottomright))

    def _sample(self) -> Surface:
        old, new = self._counted, self._table.session.stats
        seconds = self._seconds or SAMPLE_SECONDS
        self._counted, self._seconds = new, 0

        def rate(size: int, count: int) -> str:
            return f"{size / seconds / 1000:.1f} kB/s, {count / seconds:.0f} packets/s"

        self.lines = [
            ("Up", rate(new.bytes_sent - old.bytes_sent, new.datagrams_sent - old.datagrams_sent)),
            (
                "Down",
                rate(
                    new.bytes_received - old.bytes_received,
                    new.datagrams_received - old.datagrams_received,
                ),
            ),
            *(
                (each.names[0], link_quality(each))
                for each in self._table.clients()
                if not each.is_local
            ),
        ]
        return self._draw_lines()

    def _draw_lines(self) -> Surface:
        skin = self._skin
        picture = skin.plate((280, 16 + 19 * len(self.lines)))
        for row, (name, figures) in enumerate(self.lines):
            y = 8 + 19 * row
            picture.blit(fonts.render(name, 13, skin.dim, width=84), (12, y))
            text = fonts.render(figures, 13, skin.ink)
            picture.blit(text, text.get_rect(topright=(picture.width - 12, y)))
        return picture
