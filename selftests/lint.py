# SPDX-License-Identifier: GPL-2.0
"""The linters and type checkers: make lint. Each returns its complaints."""
import re
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .lab import build, cache, kernels, nics, process, toolbox
from .lab.cache import CHECKOUT
from .suite import kernel_module

CHECKPATCH_IGNORED = (
    # clang-format decides these.
    "PARENTHESIS_ALIGNMENT", "OPEN_ENDED_LINE",
    # Harmless in the constant expressions and accessors that do it.
    "MACRO_ARG_REUSE",
    # Without a kernel tree to compare with, it flags standard names.
    "CAMELCASE",
    # EFA's firmware is told the kernel's version; layering() bars tests of it.
    "LINUX_VERSION_CODE",
)
# These prefer what only the kernel has.
CHECKPATCH_IGNORED_IN_USER_SPACE = (
    "PREFER_KERNEL_TYPES", "PREFER_DEFINED_ATTRIBUTE_MACRO", "BIT_MACRO",
    "STRCPY", "STRNCPY", "VOLATILE", "SSCANF_TO_KSTRTO",
    "PREFER_FALLTHROUGH", "ARRAY_SIZE", "USE_NEGATIVE_ERRNO",
)

# debian/copyright covers these, whose formats have no place for a tag.
WITHOUT_COMMENTS = ("debian/changelog", "debian/copyright",
                    "debian/source/format")

STRICT_BUILD = ("W=1", "C=2", "KCFLAGS=-Werror", "CF=-D__CHECK_ENDIAN__")

# Pattern, where it is barred, and why.
LAYERING = (
    (r"KERNEL_VERSION|LINUX_VERSION_\w+\s*[<>=!]|#\s*(el)?if.*LINUX_VERSION",
     r"drivers/", "probe for the feature, never for a version"),
    (r"\bHAVE_|^\s*#\s*(if(?!.*TRACE_HEADER_MULTI_READ)|elif|ifdef|"
     r"ifndef(?! \w+_H$))\b",
     r"drivers/(?!compat/)", "kernel differences belong in drivers/compat/"),
    (r"(?i)efa(?![a-z])(?<![a-z]efa)|mlx5|hns", r"drivers/core/",
     "the library names no vendor"),
    (r'#include "\.\./|\bstruct ib_(?!umem)', r"drivers/\w+/fw/",
     "fw/ knows no verbs objects"),
    (r"(?<![=!]= )-E(INVAL|OPNOTSUPP|PERM|ACCES)(\)?;| :(?! -E))",
     r"drivers/(efa|mlx5|hns)/\w+\.c", "say why, with verbena_refuse()"),
)


def files() -> list[Path]:
    names = process.check(["git", "ls-files", "-z", "--cached", "--others",
                           "--exclude-standard"], cwd=CHECKOUT).split("\0")
    return [Path(name) for name in names if (CHECKOUT / name).is_file()]


def text(path: Path) -> str:
    return (CHECKOUT / path).read_text(errors="replace")


def sources(suffixes: Iterable[str], interpreter: str = "") -> list[Path]:
    """Selects files by their ending, or by their first line."""
    return [path for path in files() if path.suffix in suffixes or
            interpreter and re.match(f"#!.*{interpreter}", text(path))]


def c_files() -> list[Path]:
    return sources((".c", ".h"))


def complaints(argv: process.Argv, cwd: Path = CHECKOUT) -> str:
    status, output = process.capture(toolbox.command(argv, cwd=cwd))
    return (output or f"{argv[0]} ended with {status}") if status else ""


def clang_format() -> str:
    return complaints(["clang-format", "--dry-run", "--Werror", *c_files()])


def checkpatch() -> str:
    script = kernels.source("newest") / "scripts/checkpatch.pl"

    def check(path: Path) -> str:
        ignored: tuple[str, ...] = CHECKPATCH_IGNORED
        if path.parts[0] == "selftests" and path.parent.name != "module":
            ignored += CHECKPATCH_IGNORED_IN_USER_SPACE
        if path.parts[:2] == ("drivers", "compat"):
            # It drops the arguments that older kernels do not take.
            ignored += ("MACRO_ARG_UNUSED",)
        if path.parts[:2] == ("selftests", "kernel"):
            # Its list of cases expands to declarations and to tables.
            ignored += ("COMPLEX_MACRO", "TRAILING_SEMICOLON")
        argv = ["perl", str(script), "--no-tree", "--strict", "--terse",
                "--show-types", "--no-summary",
                f"--ignore={','.join(ignored)}", "--file"]
        # It takes a second per file, so all checkouts remember what has passed.
        passed = memory / cache.digest((argv, path, text(path)))
        # It also leaves files of its own wherever it runs.
        found = "" if passed.exists() else complaints([*argv, CHECKOUT / path],
                                                      memory)
        if not found:
            passed.touch()
        return found

    toolbox.tree()
    memory = cache.root() / "checkpatch"
    memory.mkdir(exist_ok=True)
    with cache.locked(memory), ThreadPoolExecutor(process.jobs()) as pool:
        return "".join(pool.map(check, c_files()))


def shellcheck() -> str:
    return complaints(["shellcheck", "dkms.conf", *sources((".sh",), r"sh\n")])


def flake8() -> str:
    return complaints(["flake8", *sources((".py",), "python")])


def mypy() -> str:
    typed = [path for path in sources((".py",), "python")
             if not path.name.startswith("test_")]
    with cache.build_dir("mypy") as folder:
        return complaints(["mypy", "--strict", "--python-version=3.11",
                           "--scripts-are-modules", f"--cache-dir={folder}",
                           *typed])


def sparse() -> str:
    """Builds the modules with W=1 and sparse, which checks endianness."""
    # Debian's sparse is too old for the newest kernel's headers.
    output = ""
    for arch in sorted({nic.arch for nic in nics.MODELLED.values()}):
        hosted = [nic for nic in nics.MODELLED.values() if nic.arch == arch]
        families = " ".join(sorted({nic.family for nic in hosted}))
        headers = kernels.kernel("6.12", hosted[0].packaged_modules,
                                 arch).headers
        with cache.build_dir(f"sparse-{arch}") as folder:
            build.copy_driver(folder / "tree")
            output += toolbox.make(
                [f"KDIR={headers.path}", *headers.make_flags,
                 f"DRIVERS={families}", *STRICT_BUILD], "sparse",
                folder / "tree"
            ).replace(f"{folder}/tree/", "")
    with cache.build_dir("sparse-kernel-verbs") as folder:
        return output + kernel_module.build(kernels.headers("6.12"), folder,
                                            STRICT_BUILD)


def layering() -> str:
    return "".join(
        f"{path}:{number}: {reason}\n" for path in c_files()
        for pattern, place, reason in LAYERING if re.match(place, str(path))
        for number, line in enumerate(text(path).splitlines(), 1)
        if re.search(pattern, line))


def licence_tags() -> str:
    return "".join(
        f"{path}: no SPDX line\n" for path in files()
        if path.suffix != ".md" and path.name not in ("LICENSE", ".gitignore")
        and str(path) not in WITHOUT_COMMENTS
        and "SPDX-License-Identifier: GPL-2.0" not in text(path)[:200])


CHECKS: tuple[Callable[[], str], ...] = (
    clang_format, checkpatch, shellcheck, flake8, mypy, sparse, layering,
    licence_tags)


def main() -> int:
    status = 0
    for check in CHECKS:
        if sys.argv[1:] and check.__name__ not in sys.argv[1:]:
            continue
        found = check()
        print(f"{check.__name__}: {'FAILED' if found else 'ok'}\n{found}",
              end="", flush=True)
        status |= bool(found)
    return status


if __name__ == "__main__":
    sys.exit(process.run_main(main))
