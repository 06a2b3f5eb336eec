"""Tests the C libraries, the plugin and the Python package as they are installed. `run` starts this."""

import os
import pickle
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpufix

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
PREFIX = Path(os.environ["GPUFIX_PREFIX"])
PLUGIN = PREFIX / "lib/libgpufix_llvm.so"
THAW = "define i8 @k(i8 %x) {\n%y = freeze i8 %x\nret i8 %y\n}"


def start(*command: str | Path, given: bytes = b"", **variables: str) -> tuple[int, str, str]:
    done = subprocess.run(command, input=given, capture_output=True, check=False, cwd=HERE, env=os.environ | variables)
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode()


def output_of(*command: str | Path, given: bytes = b"", **variables: str) -> str:
    status, output, errors = start(*command, given=given, **variables)
    assert (status, errors) == (0, ""), f"{command} exits with {status}:\n{errors}"
    return output


def bitcode() -> bytes:
    return subprocess.check_output(["llvm-as", EXAMPLES / "bounds_check.ll", "-o", "-"])


class C(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_interface(self) -> None:
        llvm = output_of("llvm-config", "--cflags", "--ldflags", "--libs", "--link-shared").split()
        for name, defines in {"gpufix": [], "gpufix_llvm": ["-DIN_PLACE"]}.items():
            with self.subTest(name):
                flags = output_of("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=f"{PREFIX}/lib/pkgconfig")
                program = self.scratch / name
                output_of("cc", "-Wall", "-Wextra", "interface.c", *defines, *flags.split(), *llvm, "-o", program)
                self.assertEqual(output_of(program, LD_LIBRARY_PATH=f"{PREFIX}/lib"), "")

    def test_example_is_clean_under_valgrind(self) -> None:
        llvm = output_of("llvm-config", "--cmakedir").strip()
        source = EXAMPLES / "embed"
        output_of("cmake", "-S", source, "-B", self.scratch, f"-DCMAKE_PREFIX_PATH={PREFIX}", f"-DLLVM_DIR={llvm}")
        output_of("cmake", "--build", self.scratch)
        # Optimised Rust may compare the fields of a variant before it tests the tag, and then discard the answer.
        valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "--leak-check=full", "--undef-value-errors=no"]
        for name in ("by_bytes", "in_place"):
            with self.subTest(name):
                self.assertIn("air.sqrt.f32", output_of(*valgrind, self.scratch / name, given=bitcode()))

    def test_exports_are_those_of_the_header(self) -> None:
        def exports(library: Path) -> set[str]:
            return set(output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())

        own, header = exports(PREFIX / "lib/libgpufix.so"), (PREFIX / "include/gpufix.h").read_text()
        self.assertEqual([name for name in own if f"{name}(" not in header], [])
        self.assertEqual(exports(PLUGIN) - own, {"gpufix_run", "llvmGetPassPluginInfo"})


class Plugin(unittest.TestCase):
    def clang(self, options: str, *flags: str) -> tuple[int, str, str]:
        command = ["clang", f"-fpass-plugin={PLUGIN}", "-S", "-emit-llvm", "kernel.c", "-o", "-", *flags]
        return start(*command, GPUFIX_OPTIONS=options)

    def opt(self, passes: str, *flags: str, options: str = "") -> tuple[int, str, str]:
        command = ["opt", f"-load-pass-plugin={PLUGIN}", f"-passes={passes}", "-S", *flags]
        return start(*command, given=THAW.encode(), GPUFIX_OPTIONS=options)

    def test_example(self) -> None:
        output = output_of(EXAMPLES / "embed/plugin.sh", PLUGIN, "kernel.c")
        self.assertEqual(output.count("call i32 @air.popcount"), 2)

    def test_it_runs_at_each_level(self) -> None:
        for level in ("-O0", "-O3"):
            self.assertIn("@air.popcount", self.clang("--target 'm1.yaml'", level)[1])

    def test_messages_are_clangs(self) -> None:
        status, _, errors = self.clang("--target m1.yaml", "-g", "-O1", "-DWIDE")
        self.assertEqual(status, 1)
        self.assertRegex(errors, r"kernel\.c:6:35: error: .*no double")
        status, _, errors = self.clang("--patterns rules.pat", "-g")
        self.assertEqual(status, 0)
        self.assertIn("kernel.c:3:51: warning: division is slow", errors)
        self.assertRegex(self.clang("--patterns rules.pat")[2], r"kernel\.c:3:10: warning: division is slow")

    def test_bad_options(self) -> None:
        status, _, errors = self.clang("--patterns absent.pat")
        self.assertEqual(status, 1)
        self.assertIn("error: gpufix: cannot find `absent.pat`", errors)
        self.assertIn("warning: gpufix: no rules ran, because GPUFIX_OPTIONS is not set", self.clang("")[2])
        self.assertIn("error: gpufix: there are no rules", self.opt("gpufix")[2])
        self.assertIn("unknown pass name 'gpufixed'", self.opt("gpufixed")[2])

    def test_a_placed_pass(self) -> None:
        for passes, options in [
            ("default<O0>,gpufix<--patterns=rules.pat>", ""),
            ("gpufix", "--patterns rules.pat"),
            ("sroa,loop-mssa(licm),require<domtree>,gpufix,gvn", "--patterns rules.pat"),
        ]:
            status, output, errors = self.opt(passes, options=options)
            self.assertEqual((status, errors), (0, ""))
            self.assertIn("ret i8 %x", output)

    def test_analyses_last_until_a_change(self) -> None:
        for thaws, runs in {"false": 1, "true": 2}.items():
            tree = "function(require<domtree>)"
            log = self.opt(f"{tree},gpufix<--patterns=rules.pat;--set=thaws={thaws}>,{tree}", "-debug-pass-manager")[2]
            self.assertEqual(log.count("Running analysis: DominatorTreeAnalysis"), runs)


class Python(unittest.TestCase):
    def setUp(self) -> None:
        self.rules = gpufix.Rules(patterns=[HERE / "rules.pat"])

    def test_example(self) -> None:
        self.assertIn("air.sqrt.f32", output_of(sys.executable, EXAMPLES / "embed/rewrite.py", given=bitcode()))

    def test_the_wheel_has_the_command_and_stubs(self) -> None:
        version = output_of(Path(sys.executable).with_name("gpufix-rewrite"), "--version")
        self.assertIn(f"{gpufix.__version__} (LLVM {gpufix.LLVM_VERSION}.", version)
        self.assertIn("def rewrite(", Path(gpufix.__file__).with_suffix(".pyi").read_text())

    def test_text_and_bitcode(self) -> None:
        first = self.rules.rewrite(THAW)
        self.assertEqual((first.output[:2], first.changed, first.fired), (b"BC", True, {"thaw": 1}))
        second = self.rules.rewrite(first.output, text=True)
        self.assertEqual((second.changed, second.fired, second.warnings), (False, {}, []))
        self.assertIn("ret i8 %x", second.output)

    def test_facts_hold_for_one_call_in_any_thread(self) -> None:
        wanted = [True, False] * 20
        with ThreadPoolExecutor(4) as pool:
            changed = pool.map(lambda thaws: self.rules.rewrite(THAW, facts={"thaws": thaws}).changed, wanted)
        self.assertEqual(list(changed), wanted)
        self.assertTrue(self.rules.rewrite(THAW).changed)

    def test_each_option(self) -> None:
        rules = gpufix.Rules(
            target="m1.yaml",
            patterns="rules.pat",
            link="linked.ll",
            includes=HERE,
            facts={"macos": 15},
            kernels=["k"],
            disable="thaw",
            allow_illegal=True,
            fuel=100,
            verify_each=True,
        )
        result = rules.rewrite(THAW.replace("freeze i8 %x", "sdiv i8 %x, %x"), name="-é.ll")
        self.assertRegex(result.warnings[0], r"^warning: no signed division\n --> -é\.ll: @k")
        with self.assertRaisesRegex(gpufix.Error, "unknown stage `-x`"):
            gpufix.Rules(target="m1.yaml", stages=["-x"])
        with self.assertRaisesRegex(ValueError, "null character"):
            gpufix.Rules(target="m1.yaml\0")

    def test_an_error_is_data(self) -> None:
        module = output_of("clang", "-g", "-O1", "-DWIDE", "-S", "-emit-llvm", "kernel.c", "-o", "-")
        with self.assertRaisesRegex(gpufix.Error, "^error: .*no double") as raised:
            gpufix.Rules(target="m1.yaml").rewrite(module)
        message = pickle.loads(pickle.dumps(raised.exception)).messages[-1]
        self.assertEqual((message.level, message.kind, message.rule), ("error", "illegal", "no_double"))
        self.assertEqual((message.function, message.frames), ("@third", (gpufix.Frame("third", "kernel.c", 6, 35),)))


if __name__ == "__main__":
    unittest.main()
