"""libgpufix, as gpufix.h declares it. ctypes releases the GIL for each call."""

import ctypes
from ctypes import (
    POINTER,
    c_bool,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path

LEVELS = ("error", "warning", "note")
KINDS = ("setup", "input", "illegal", "rule", "bug")


class Frame(ctypes.Structure):
    _fields_ = (
        ("next", c_void_p),
        ("function", c_char_p),
        ("file", c_char_p),
        ("line", c_uint32),
        ("column", c_uint32),
    )


class Message(ctypes.Structure):
    _fields_ = (
        ("next", c_void_p),
        ("level", c_int),
        ("kind", c_int),
        ("text", c_char_p),
        ("detail", c_char_p),
        ("rule", c_char_p),
        ("pattern", c_void_p),
        ("function", c_char_p),
        ("code", c_char_p),
        ("value", c_void_p),
        ("frames", c_void_p),
    )


class Firing(ctypes.Structure):
    _fields_ = (("next", c_void_p), ("rule", c_char_p), ("count", c_uint64))


c = ctypes.CDLL(str(Path(__file__).with_name("libgpufix.so")))


def _declare(name: str, result: type | None, *parameters: type) -> None:
    function = getattr(c, name)
    function.restype, function.argtypes = result, parameters


_declare("gpufix_version", c_char_p)
_declare("gpufix_llvm_version", c_uint)
_declare("gpufix_load", c_void_p, c_int, POINTER(c_char_p), POINTER(c_void_p))
_declare("gpufix_with_facts", c_void_p, c_void_p, c_int, POINTER(c_char_p), POINTER(c_void_p))
_declare("gpufix_rules_free", None, c_void_p)
_declare("gpufix_rewrite", c_void_p, c_void_p, c_char_p, c_char_p, c_size_t, c_bool)
_declare("gpufix_ok", c_bool, c_void_p)
_declare("gpufix_changed", c_bool, c_void_p)
_declare("gpufix_bytes", c_void_p, c_void_p, POINTER(c_size_t))
_declare("gpufix_messages", c_char_p, c_void_p)
_declare("gpufix_first_message", c_void_p, c_void_p)
_declare("gpufix_first_firing", c_void_p, c_void_p)
_declare("gpufix_result_free", None, c_void_p)
