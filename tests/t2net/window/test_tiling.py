from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygame import Rect
from pygame_gui.elements import UIWindow

from t2net.window.layout import Shape, tile_fields, tile_panels
from t2net.window.preferences import Preferences, Tiling

WINDOW = Rect(0, 0, 1280, 720)
sides = st.sampled_from(["left", "bottom"])
shares = st.integers(10, 50)


@settings(deadline=None, max_examples=300, derandomize=True)
@given(
    area=st.builds(Rect, st.just(0), st.just(0), st.integers(384, 4000), st.integers(180, 2400)),
    shape=st.builds(
        Shape,
        st.integers(6, 20),
        st.integers(10, 30),
        st.booleans(),
        st.booleans(),
        st.integers(50, 200),
    ),
    count=st.integers(1, 8),
    local=st.integers(0, 2),
    shown=st.sets(st.sampled_from(["teams", "actions", "chat"])),
    tiling=st.builds(
        Tiling,
        **dict.fromkeys(["chat_side", "actions_side"], sides),
        **dict.fromkeys(["chat_percent", "actions_percent"], shares),
        **dict.fromkeys(["fixed", "shrink_local"], st.booleans()),
        local_percent=st.integers(20, 80),
    ),
)
def test_everything_fits_and_nothing_overlaps(area, shape, count, local, shown, tiling):
    local = min(local, count)
    panels, room = tile_panels(area, shown, tiling)
    cards = tile_fields(room, shape, local, count - local, tiling)
    rects = [*panels.values(), *(card.rect for card in cards)]
    assert len(rects) == len(shown) + count
    assert all(area.contains(rect) for rect in rects)
    assert not any(one.colliderect(other) for one, other in combinations(rects, 2))


def test_a_local_field_stays_large_unless_asked_to_shrink():
    usual = tile_fields(WINDOW, Shape(12, 22), 1, 7, Tiling())
    shrunk = tile_fields(WINDOW, Shape(12, 22), 1, 7, Tiling(shrink_local=True))
    assert usual[0].cell > shrunk[0].cell >= shrunk[1].cell >= usual[1].cell


@pytest.mark.parametrize(
    ("tiling", "moves"),
    [(Tiling(), True), (Tiling(automatic=False), False), (Tiling(fixed=True), False)],
)
def test_fields_move_when_a_player_leaves_only_if_tiling_is_automatic(person, tiling, moves):
    person.open(Preferences(tiling=tiling)).click("Host a game")
    person.click("Host")
    bob, _ = person.guest("Bob"), person.guest("Eve")
    before = person.screen.stage.cards[3].rect
    bob.close()
    person.until(lambda: len(person.screen.views) == 2)
    assert (person.screen.stage.cards[3].rect != before) == moves


def test_panels_and_fields_hide_and_come_back(host):
    host.guest("Bob")
    narrow = host.screen.stage.area.width
    for name in ("Teams", "Actions", "Chat"):
        host.click(name)
    assert host.screen.stage.area.width > narrow
    host.click("\N{MULTIPLICATION SIGN}", nth=-1)
    assert list(host.screen.stage.cards) == [1]
    host.click("Fields")
    assert sorted(host.screen.stage.cards) == [1, 2]
    host.press("return")
    assert host.screen.panels.line.is_focused


def test_with_fixed_tiling_a_panel_stays_where_it_was_put_until_tile(host):
    host.app.shell.preferences.tiling.fixed = True
    host.widgets(UIWindow)[-1].set_position((600, 400))
    host.click("Teams")
    assert host.widgets(UIWindow)[-1].rect.topleft == (600, 400)
    host.press("f5")
    assert host.widgets(UIWindow)[-1].rect.left < 20


def test_a_panel_closes_by_its_own_button(host):
    host.click("\N{BOX DRAWINGS LIGHT DIAGONAL CROSS}")
    assert host.screen.panels.shown == ["actions", "chat"]


@pytest.mark.parametrize("size", [(1, 1), (400, 300), (640, 480), (500, 1200), (2560, 400)])
def test_every_screen_draws_at_any_size(person, size):
    person.open(Preferences(size=size, lineup=["first player", *["novice"] * 7])).press("f2")
    person.until(lambda: len(person.screen.stage.cards) == 8)
    assert all(person.ui.rect.contains(card.rect) for card in person.screen.stage.cards.values())
    panels = [window.rect for window in person.widgets(UIWindow)]
    assert not any(first.colliderect(second) for first, second in combinations(panels, 2))
    assert all(map(person.ui.rect.contains, panels))
    person.click("Preferences")
    assert person.dialog.window.rect.clip(person.ui.rect).contains(person.button("OK").rect)
