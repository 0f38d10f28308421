import pygame
import pytest
from pygame_gui.elements import UIButton

from anetpy_games import fonts
from t2net.notices import Chat
from t2net.views import Phase
from t2net.window.markup import COLOURS, Span, styled


def said(host, table):
    return [(each.text, each.scope) for each in host.heard[table] if isinstance(each, Chat)]


def piece(host, text):
    """Return the typeface and the span in which some text is shown."""
    host.until(lambda: text in host.text())
    return next((face, span) for row in host.log_rows() for face, span in row if text in span.text)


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
    assert piece(host, "你好")[0] != piece(host, "Player:")[0]


def test_a_non_joiner_can_be_typed(host):
    bob = host.guest("Bob")
    host.press("return")
    word = "\u0645\u06cc\u200c\u0631\u0648\u0645"
    for key in word:
        host.type(key)
    host.say("\ufe0f!")
    assert said(host, bob) == [(word + "!", "all")]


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
    _, loud = piece(host, "loud")
    assert (loud.underline, loud.colour == COLOURS["R"][0]) == (allowed, allowed)


def test_me_is_underlined_and_help_lists_the_specials(host):
    host.say("/me waves")
    assert piece(host, "waves")[1].underline
    host.say("help")
    assert any("Quake" in str(entry) for entry in host.screen.panels.chat.entries)


def test_the_result_is_in_the_chat_even_if_a_player_has_gone(host):
    bob = host.guest("Bob")
    host.press("f2")
    host.until(lambda: bob.phase is Phase.PLAYING)
    bob.close(wait=False)
    host.until(lambda: "Result: 1. Player, 2. Bob" in host.text())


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
    chat = next(
        each.rect for each in host.widgets(UIButton) if each.text == "Chat" and each.rect.y > 40
    )
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: (chat.centerx, chat.bottom + 20))
    host.wait()
    before = host.pixels()
    host.post(pygame.MOUSEWHEEL, x=0, y=50)
    host.until(lambda: "line 0." in host.text())
    assert host.pixels() != before
    log.add("news")
    host.wait(5, step=0.1)
    assert "line 0." in host.text()
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: (0, 0))
    host.until(lambda: "news" in host.text())


def test_markup_in_a_dialog_stays_text(host):
    text = "<b>&amp;<img src='/nowhere.png'>"
    host.screen.report("Title", text + "\0")
    assert text in host.text()


def test_a_half_typed_line_survives_a_resize(host):
    bob = host.guest("Bob")
    host.press("return")
    host.type("good ")
    host.resize((900, 600))
    host.say("game")
    assert said(host, bob) == [("good game", "all")]
