#!/usr/bin/env python3
"""usage: translate.py LIBRARY SHADER

Prints a shader as WGSL, and its bindings, through libshadelift and ctypes.
"""

import ctypes
import json
import sys
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

ERROR = POINTER(c_void_p)
SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "host_create": (c_void_p, [c_char_p, ERROR]),
    "options_create": (c_void_p, [c_char_p, ERROR]),
    "translator_create": (c_void_p, []),
    "translate": (c_void_p, [c_void_p, c_char_p, c_size_t, c_void_p, c_void_p, ERROR]),
    "translation_wgsl": (c_char_p, [c_void_p]),
    "translation_json": (c_char_p, [c_void_p]),
    "error_message": (c_char_p, [c_void_p]),
    **{f"{kind}_destroy": (None, [c_void_p]) for kind in ("host", "options", "translator", "translation", "error")},
}


class ShadeliftError(Exception):
    """Why a shader was refused, and where."""


class Shadelift:
    def __init__(self, path: str) -> None:
        library = ctypes.CDLL(path)
        self.functions = {name: library[f"shadelift_{name}"] for name in SIGNATURES}
        for name, function in self.functions.items():
            function.restype, function.argtypes = SIGNATURES[name]

    def translate(self, shader: bytes, host: str, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Gives the WGSL and the reflection."""
        call, error = self.functions, c_void_p()
        with ExitStack() as cleanup:

            def own(kind: str, handle: int | None) -> int:
                if handle is None:
                    cleanup.callback(call["error_destroy"], error)
                    raise ShadeliftError(call["error_message"](error).decode())
                cleanup.callback(call[f"{kind}_destroy"], handle)
                return handle

            translator = own("translator", call["translator_create"]())
            profile = own("host", call["host_create"](host.encode(), byref(error)))
            settings = own("options", call["options_create"](json.dumps(options).encode(), byref(error)))
            made = own(
                "translation", call["translate"](translator, shader, len(shader), profile, settings, byref(error))
            )
            return call["translation_wgsl"](made).decode(), json.loads(call["translation_json"](made))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        code, reflection = Shadelift(sys.argv[1]).translate(Path(sys.argv[2]).read_bytes(), "chrome", {})
    except (OSError, ShadeliftError) as error:
        sys.exit(str(error))
    print(code, end="")
    for binding in reflection["bindings"]:
        print(f"{binding['name']}: group {binding['group']}, binding {binding['binding']}", file=sys.stderr)


if __name__ == "__main__":
    main()
