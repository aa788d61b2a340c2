"""The command and the Python that give the names on show, from the downloaded files."""

import shlex

from huelex.studio._player import Player

LEXICON_FILE, LIGHT_FILE = "lexicon.json", "light.json"


def usage(player: Player, context: bool, light: bool) -> dict[str, str]:
    """A source is spelled by its name, which for an address has no password."""
    name = player.source.name
    output = ["--show"] if player.live else ["-o", "named.png" if player.still else "named.mp4"]
    words = [
        *(
            "huelex",
            "label",
            "./" * (player.is_file and name.startswith("-")) + name,
            "--lexicon",
            LEXICON_FILE,
        ),
        *["--light", LIGHT_FILE] * light,
        "--context" if context else "--no-context",
        *["--no-steady"] * (not player.still),
        *output,
    ]
    options = ", light=light" * light + ", context=True" * context
    camera = isinstance(player.source.location, int)
    lines = ["import cv2"] * camera + [
        "import huelex",
        "",
        f'lexicon = huelex.load("{LEXICON_FILE}")',
    ]
    lines += [f'light = huelex.Light.load("{LIGHT_FILE}")'] * light
    if player.still:
        lines.append(f"labels = lexicon.label({name!r}{options})")
    elif camera:
        lines += [
            f"camera = cv2.VideoCapture({player.source.location})",
            "while (frame := camera.read()[1]) is not None:",
            f'    labels = lexicon.label(frame, layout="bgr"{options})',
        ]
    else:
        lines += [
            f"for frame in huelex.{'read_video' if player.is_file else 'open_stream'}({name!r}):",
            f"    labels = lexicon.label(frame{options})",
        ]
    return {"command": shlex.join(words), "python": "\n".join(lines)}
