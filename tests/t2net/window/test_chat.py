import pygame
import pytest

from t2net.notices import Chat
from t2net.views import Phase
from t2net.window import fonts
from t2net.window.markup import COLOURS, Span, styled


def said(host, table):
    return [(each.text, each.scope) for each in host.heard[table] if isinstance(each, Chat)]


def chunk(host, text):
    host.until(lambda: text in host.text())
    return next(each for each in host.chunks(host.screen.panels.chat.view.box) if text in each.text)


def test_typing_reaches_the_others_and_moves_no_piece(host):
    bob = host.guest("Bob")
    host.press("f2")
    host.until(lambda: host.table.phase is Phase.PLAYING)
    host.press("return", "space", "z")
    host.say(":2 psst")
    assert said(host, bob) == [("psst", "private")]
    assert not any(map(any, host.screen.views[0].field))
    host.press("space")
    assert any(map(any, host.screen.views[0].field))


def test_markup_in_names_and_messages_stays_text(host):
    eve = host.guest(r"<b>\RE&amp;")
    for text in ["<img src='/nowhere.png'>", "<a href=x>link</a>", "&lt;&#0;", "<!--", "%{x}"]:
        eve.say(text)
        host.until(lambda text=text: rf"<b>\RE&amp;: {text}" in host.text())


def test_a_translation_key_stays_as_typed(host):
    host.click("Players")
    host.fill("First player's name", "pygame-gui.OK")
    host.click("Done")
    host.click("Players")
    layout = host.dialog.entries[0].drawable_shape.text_box_layout
    assert layout.plain_text == "pygame-gui.OK"


def test_no_text_breaks_the_window(host):
    awkward = [
        "a\0b",
        "\ud800",
        "\u202eabc",
        "\u200d",
        "e" + "\u0301" * 190,
        "W" * 200,
        "\u20dd" + "W" * 80 + " \ufdfd" * 9,
        "a\ufe0f\u200c" * 60,
        " " * 200,
        "😀" * 50,
        "\U0010ffff",
        "שלום " * 40,
    ]
    for text in awkward:
        host.screen.panels.chat.add(Chat(2, text[:24], text))
        host.wait(step=0.1)
        assert fonts.render(text, 14, (0, 0, 0), width=80).width <= 80


@pytest.mark.parametrize(
    ("text", "font"),
    [
        ("Привет", "NotoSans-"),
        ("你好", "SC"),
        ("こんにちは", "SC"),
        ("안녕", "KR"),
        ("مرحبا", "Arabic"),
        ("שלום", "Hebrew"),
        ("გამარჯობა", "Georgian"),
    ],
)
def test_each_script_gets_a_font_that_has_it(text, font):
    face, run = fonts.runs(f"ok {text}")[-1]
    assert run.endswith(text)
    assert font in face.files[0]
    assert (face.direction == pygame.DIRECTION_RTL) == (font in ("Arabic", "Hebrew"))


def test_a_right_to_left_phrase_turns_round_with_its_punctuation():
    seen = [text for _, text in fonts.seen_order(fonts.runs("Bob: שלום, 12 עולם ok"))]
    assert "".join(seen).split() == ["Bob:", "עולם", "12", ",שלום", "ok"]


def test_another_script_can_be_typed_and_read(host):
    bob = host.guest("Bob")
    host.say("你好 Bob")
    assert said(host, bob) == [("你好 Bob", "all")]
    assert chunk(host, "你好").font is not chunk(host, "Player:").font


def test_style_codes_switch_on_and_off():
    red = COLOURS["R"][0]
    assert styled(Span(r"a\bb\Rc\b\R\id\\b\x"), on_light=False) == [
        Span("a"),
        Span("b", bold=True),
        Span("c", red, bold=True),
        Span("d", italic=True),
        Span(r"\b\x", italic=True),
    ]


@pytest.mark.parametrize("allowed", [True, False])
def test_other_players_styles_can_be_refused(host, allowed):
    if not allowed:
        host.click("Preferences")
        host.click("Chat")
        host.click("Show other players' styles and colours")
        host.click("OK")
    host.guest("Bob").say(r"\R\uloud")
    loud = chunk(host, "loud")
    assert (loud.underlined, loud.colour == COLOURS["R"][0]) == (allowed, allowed)


def test_me_is_underlined_and_help_lists_the_specials(host):
    host.say("/me waves")
    assert chunk(host, "waves").underlined
    host.say("help")
    assert any("Quake" in str(entry) for entry in host.screen.panels.chat.entries)


def test_auto_private_starts_the_answer(host):
    host.app.shell.preferences.panels.auto_private = True
    bob = host.guest("Bob")
    bob.say(":1 psst")
    host.until(lambda: "psst" in host.text())
    host.say("what?")
    assert said(host, bob)[-1] == ("what?", "private")


def test_the_wheel_brings_back_old_lines(host, monkeypatch):
    log = host.screen.panels.chat
    for number in range(60):
        log.add(f"line {number}.")
    host.until(lambda: "line 59." in host.text())
    assert "line 0." not in host.text()
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: log.view.box.rect.center)
    host.wait()
    host.post(pygame.MOUSEWHEEL, x=0, y=1)
    host.wait()
    assert "line 0." in host.text()


def test_a_half_typed_line_survives_a_resize(host):
    bob = host.guest("Bob")
    host.press("return")
    host.type("good ")
    host.resize((900, 600))
    host.say("game")
    assert said(host, bob) == [("good game", "all")]
