"""Works around the bugs of GPU back ends in LLVM IR and Machine IR, with rules from `.pat` files.

>>> rules = Rules(target="m1.yaml", facts={"macos": 15})
>>> rules.rewrite("define void @k() {\\nret void\\n}", text=True).changed
False
"""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Generic, Literal, TypeAlias, TypeVar, overload

from . import _library
from ._library import c

__all__ = ["LLVM_VERSION", "Error", "Frame", "Message", "Result", "Rules"]

__version__: str = c.gpufix_version().decode()
LLVM_VERSION: int = c.gpufix_llvm_version()
"""The major version of the LLVM inside. It reads older modules, and writes only its own."""

_Path: TypeAlias = str | PathLike[str]
_Facts: TypeAlias = Mapping[str, str | int | bool]
_Output_co = TypeVar("_Output_co", str, bytes, covariant=True)
_Node = TypeVar("_Node", bound=ctypes.Structure)


@dataclass(frozen=True)
class Frame:
    """A place in a file. A line or a column is 0 if it is not known."""

    function: str
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Message:
    """An error or a warning, about one place at most. The fields are those of `gpufix_message` in C."""

    level: str
    kind: str
    text: str
    detail: str
    rule: str
    pattern: Frame | None
    function: str
    code: str
    frames: tuple[Frame, ...]

    def __str__(self) -> str:
        return f"{self.level}: {self.text}\n{self.detail}".rstrip()


class Error(Exception):
    """Rules could not be loaded, or a module could not be rewritten. It prints as the command would."""

    messages: tuple[Message, ...]

    def __init__(self, text: str, messages: Iterable[Message] = ()) -> None:
        super().__init__(text)
        self.messages = tuple(messages)


@dataclass(frozen=True)
class Result(Generic[_Output_co]):
    """A rewritten module. `fired` has how often each rule did."""

    output: _Output_co
    changed: bool
    fired: Mapping[str, int]
    messages: tuple[Message, ...]

    @property
    def warnings(self) -> list[str]:
        """The messages as text."""
        return [str(message) for message in self.messages]


class Rules:
    """Compiled patterns and facts, for any number of modules and threads.

    Each argument does what the command's option of that name does; `includes` is `-I`, and `facts` is `--set`.
    """

    def __init__(
        self,
        *,
        target: _Path | None = None,
        patterns: _Path | Iterable[_Path] = (),
        link: _Path | Iterable[_Path] = (),
        includes: _Path | Iterable[_Path] = (),
        facts: _Facts | None = None,
        stages: str | Iterable[str] = (),
        kernels: str | Iterable[str] = (),
        disable: str | Iterable[str] = (),
        allow_illegal: bool = False,
        fuel: int | None = None,
        verify_each: bool = False,
    ) -> None:
        options = [
            *_option("--target", () if target is None else target),
            *_option("--patterns", patterns),
            *_option("--link", link),
            *_option("-I", includes),
            *_option("--set", _settings(facts or {})),
            *_option("--stage", stages),
            *_option("--kernel", kernels),
            *_option("--disable", disable),
            *_option("--fuel", () if fuel is None else str(fuel)),
            *(["--allow-illegal"] if allow_illegal else []),
            *(["--verify-each"] if verify_each else []),
        ]
        self._handle = _Handle(c.gpufix_load, options)

    @overload
    def rewrite(
        self, module: bytes | str, *, text: Literal[True], name: str = ..., facts: _Facts | None = ...
    ) -> Result[str]: ...

    @overload
    def rewrite(
        self, module: bytes | str, *, text: Literal[False] = ..., name: str = ..., facts: _Facts | None = ...
    ) -> Result[bytes]: ...

    @overload
    def rewrite(
        self, module: bytes | str, *, text: bool, name: str = ..., facts: _Facts | None = ...
    ) -> Result[str] | Result[bytes]: ...

    def rewrite(
        self, module: bytes | str, *, text: bool = False, name: str = "<module>", facts: _Facts | None = None
    ) -> Result[str] | Result[bytes]:
        """Rewrites bitcode, LLVM's text or Machine IR, which messages call `name`. `facts` hold for this call.

        Raises `Error` if the input is invalid, a rule fails, or the result is illegal. Damaged bitcode can crash
        LLVM's reader, and the interpreter with it.
        """
        rules = _Handle(c.gpufix_with_facts, _settings(facts), self._handle) if facts else self._handle
        data = module.encode(errors="surrogateescape") if isinstance(module, str) else bytes(memoryview(module))
        result = c.gpufix_rewrite(rules, _c_string(name), data, len(data), text)
        if not c.gpufix_ok(result):
            raise _take_error(result)
        try:
            size = ctypes.c_size_t()
            output = ctypes.string_at(c.gpufix_bytes(result, size), size.value)
            fired = {it.rule.decode(): it.count for it in _walk(_library.Firing, c.gpufix_first_firing(result))}
            rest = c.gpufix_changed(result), fired, _messages(result)
        finally:
            c.gpufix_result_free(result)
        return Result(output.decode(errors="surrogateescape"), *rest) if text else Result(output, *rest)


class _Handle:
    """Owns the `gpufix_rules` that `make` gives for some words."""

    def __init__(self, make: Callable[..., int | None], words: list[str], *before: "_Handle") -> None:
        failure = ctypes.c_void_p()
        address = make(*before, len(words), (ctypes.c_char_p * len(words))(*map(_c_string, words)), failure)
        if failure.value:
            raise _take_error(failure.value)
        self._as_parameter_ = ctypes.c_void_p(address)
        # A daemon thread may still be using them when the interpreter ends.
        weakref.finalize(self, c.gpufix_rules_free, address).atexit = False


def _option(name: str, values: _Path | Iterable[_Path]) -> list[str]:
    each = [values] if isinstance(values, (str, PathLike)) else values
    return [word for value in each for word in (name, os.fspath(value))]


def _settings(facts: _Facts) -> list[str]:
    return [f"{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in facts.items()]


def _c_string(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character")
    return os.fsencode(text)


def _walk(node: type[_Node], address: int | None) -> Iterator[_Node]:
    while address:
        yield (member := node.from_address(address))
        address = member.next


def _frames(address: int | None) -> tuple[Frame, ...]:
    frames = _walk(_library.Frame, address)
    return tuple(Frame(it.function.decode(), it.file.decode(), it.line, it.column) for it in frames)


def _messages(result: int) -> tuple[Message, ...]:
    return tuple(
        Message(
            level=_library.LEVELS[it.level],
            kind=_library.KINDS[it.kind],
            text=it.text.decode(),
            detail=it.detail.decode(),
            rule=it.rule.decode(),
            pattern=next(iter(_frames(it.pattern)), None),
            function=it.function.decode(),
            code=it.code.decode(),
            frames=_frames(it.frames),
        )
        for it in _walk(_library.Message, c.gpufix_first_message(result))
    )


def _take_error(result: int) -> Error:
    try:
        return Error(c.gpufix_messages(result).decode().rstrip(), _messages(result))
    finally:
        c.gpufix_result_free(result)
