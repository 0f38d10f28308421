"""The look of pygame_gui's widgets, worked out from a theme's three window colours."""

from typing import Any

import pygame

from anetpy_games import fonts
from t2net.window.skin import Skin, mix
from t2net.window.theme import Colour

CLEAR = "#00000000"
STATES = ("normal", "hovered", "disabled", "selected", "active")
Block = dict[str, Any]


def font(size: int = 14, *, bold: bool = False, face: fonts.Face = fonts.SANS) -> Block:
    return {
        "name": face.name,
        "size": str(size),
        "bold": str(int(bold)),
        "regular_path": face.files[0],
        "bold_path": face.files[1],
        "script": face.script,
        "direction": "rtl" if face.direction == pygame.DIRECTION_RTL else "ltr",
    }


def _colours(**colours: Colour | str) -> Block:
    return {name: pygame.Color(colour).hex for name, colour in colours.items()}


def _shape(radius: int, border: int = 0, **more: object) -> Block:
    shape = "rounded_rectangle" if radius else "rectangle"
    settings = {"shape": shape, "shape_corner_radius": radius, "border_width": border}
    return {key: str(value) for key, value in {**settings, "shadow_width": 0, **more}.items()}


def widget_theme(skin: Skin) -> dict[str, Block]:
    return {"defaults": _defaults(skin), **_buttons(skin), **_inputs(skin), **_containers(skin)}


def _defaults(skin: Skin) -> Block:
    panel, ink = skin.panel, skin.ink
    line, chosen = mix(panel, ink, 0.2), mix(panel, skin.accent, 0.3)
    return {
        "colours": _colours(
            **{f"{state}_text": ink for state in STATES if state != "disabled"},
            **{f"{state}_border": line for state in STATES},
            **{f"{state}_text_shadow": CLEAR for state in STATES},
            normal_bg=mix(panel, ink, 0.11),
            hovered_bg=mix(panel, ink, 0.2),
            disabled_bg=mix(panel, ink, 0.04),
            selected_bg=chosen,
            active_bg=chosen,
            dark_bg=panel,
            disabled_dark_bg=panel,
            disabled_text=mix(panel, ink, 0.36),
            text_cursor=ink,
        )
    }


def _buttons(skin: Skin) -> dict[str, Block]:
    bright = mix(skin.accent, (255, 255, 255), 0.2)
    primary = _colours(
        normal_bg=skin.accent,
        hovered_bg=bright,
        active_bg=bright,
        **{f"{state}_text": skin.panel for state in ("normal", "hovered", "active")},
    )
    flat = _colours(normal_bg=CLEAR, disabled_bg=CLEAR)
    return {
        "button": {"misc": _shape(6, text_horiz_alignment_padding=4)},
        "@primary": {"colours": primary, "font": font(bold=True)},
        "@flat": {"colours": flat},
        "@large": {"font": font(17, bold=True), "misc": _shape(10)},
        "@hero": {"colours": primary, "font": font(19, bold=True), "misc": _shape(10)},
        "@cross": {
            "colours": flat | _colours(normal_text=skin.dim),
            "misc": _shape(4, text_horiz_alignment_padding=0),
        },
    }


def _inputs(skin: Skin) -> dict[str, Block]:
    sunken = (255, 255, 255) if skin.is_light else mix(skin.panel, (0, 0, 0), 0.4)
    thumb = {"colours": _colours(normal_bg=mix(skin.panel, skin.ink, 0.28)), "misc": _shape(4)}
    track = _shape(4, enable_arrow_buttons=0)
    accent = _colours(
        normal_bg=skin.accent,
        hovered_bg=skin.accent,
        active_bg=skin.accent,
        selected_bg=skin.accent,
    )
    return {
        "label": {"misc": {"text_horiz_alignment": "left"}},
        "@dim": {"colours": _colours(normal_text=skin.dim), "font": font(13)},
        "@heading": {"colours": _colours(normal_text=skin.accent), "font": font(bold=True)},
        "text_entry_line": {
            "colours": _colours(dark_bg=sunken),
            "misc": _shape(6, 1, padding="6,2"),
        },
        "check_box": {
            "colours": _colours(
                normal_bg=sunken, selected_bg=skin.accent, selected_text=skin.panel
            ),
            "misc": _shape(4, 1, text_offset=8),
        },
        "drop_down_menu": {"misc": _shape(6, open_button_width=26)},
        "drop_down_menu.#selected_option": {
            "misc": _shape(0, text_horiz_alignment="left", text_horiz_alignment_padding=8)
        },
        "selection_list": {"misc": _shape(0, 1, list_item_height=26)},
        "horizontal_slider": {
            "colours": _colours(dark_bg=mix(skin.panel, skin.ink, 0.11)),
            "misc": track | {"sliding_button_width": "16"},
        },
        "horizontal_slider.#sliding_button": {"colours": accent, "misc": _shape(4)},
        **{f"{way}_scroll_bar": {"misc": track} for way in ("vertical", "horizontal")},
        **{f"{way}_scroll_bar.#sliding_button": thumb for way in ("vertical", "horizontal")},
        "text_box.vertical_scroll_bar": {"misc": track},
    }


def _containers(skin: Skin) -> dict[str, Block]:
    bar = mix(skin.panel, skin.ink, 0.07)
    steady = _colours(**{f"{state}_bg": bar for state in STATES})
    return {
        "window": {"misc": _shape(0, 1, title_bar_height=26)},
        "#dialog": {"misc": _shape(0, 1, title_bar_height=34)},
        "window.#title_bar": {
            "colours": steady,
            "font": font(13, bold=True),
            "misc": _shape(0, text_horiz_alignment="left", text_horiz_alignment_padding=10),
        },
        "window.#close_button": {
            "colours": _colours(normal_bg=bar, normal_text=skin.dim),
            "font": font(11, face=fonts.MONO),
            "misc": _shape(0, text_horiz_alignment_padding=0),
        },
        "text_box": {"misc": _shape(0, padding="8,4", line_spacing=1.0)},
    }
