"""Compiles every GPU variant for AMD's, NVIDIA's and Apple's cards, and fails on a spill.

    scripts/fetch_debian trixie-backports target/mesa mesa-vulkan-drivers mesa-drm-shim
    python3 scripts/compile_shaders.py target/mesa [CARD ...] [--sonolex PATH]

It needs Linux and no card. Mesa's drivers compile for a kernel device that is only simulated, so
nothing runs. These are Mesa's compilers: NVIDIA's own and Metal's may use registers differently.
A spill is a value that a thread keeps in memory for lack of registers, or an array that it does.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import harness


@dataclass
class Card:
    driver: str
    shim: str
    settings: dict[str, str]
    # Patterns for what the compiler prints: the registers, and each figure that must be 0.
    registers: str
    spills: tuple[str, ...]
    has_matrices: bool


def amd(chip: str, has_matrices: bool) -> Card:
    settings = {"AMDGPU_GPU_ID": chip, "RADV_DEBUG": "shaderstats"}
    spills = (r"^Spilled VGPRs: (\d+)", r"^Scratch size: (\d+)")
    return Card("radeon", "amdgpu", settings, r"^VGPRs: (\d+)", spills, has_matrices)


CARDS = {
    "amd-rdna2": amd("navi21", has_matrices=False),
    "amd-rdna3": amd("navi31", has_matrices=True),
    "amd-rdna4": amd("gfx1201", has_matrices=True),
    "nvidia-ampere": Card(
        "nouveau",
        "nouveau",
        {"NOUVEAU_CHIPSET": "172", "NVK_I_WANT_A_BROKEN_VULKAN_DRIVER": "1", "NAK_DEBUG": "print"},
        r"^Num GPRs: (\d+)",
        (r"^Spills to mem: (\d+)", r"^SLM size: (\d+)"),
        has_matrices=True,
    ),
    "apple-m1": Card(
        "asahi",
        "asahi",
        {"AGX_MESA_DEBUG": "shaderdb"},
        # It counts registers of 16 bits.
        r"(\d+) gprs",
        (r"(\d+):\d+ spills", r"(\d+) scratch"),
        has_matrices=False,
    ),
}


def devices(args: argparse.Namespace, card: Card, *words: object) -> str:
    """All that `sonolex devices` and the driver print. Mesa comes with its own C library."""
    (loader,) = args.mesa.glob("usr/lib/*/ld-linux-*")
    libraries = loader.parent
    shim = libraries / f"lib{card.shim}_noop_drm_shim.so"
    command = [loader, "--library-path", libraries, "--preload", shim, args.sonolex, "devices"]
    settings = {
        "VK_DRIVER_FILES": str(args.mesa / f"usr/share/vulkan/icd.d/{card.driver}_icd.json"),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "NODEVICE_SELECT": "1",
    }
    # NVIDIA's compiler prints tens of megabytes in tiny pieces, which a pipe would slow.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        status = subprocess.call(
            [str(part) for part in [*command, "--device", "0", *words]],
            stdout=output,
            stderr=output,
            env=os.environ | settings | card.settings,
        )
        output.seek(0)
        printed = output.read()
    if status != 0:
        raise harness.Failed(f"status {status}: {printed[-2000:].strip()}")
    return printed


def variants(args: argparse.Namespace, card: Card) -> list[str]:
    printed = devices(args, card, "--json")
    listing, _ = json.JSONDecoder().raw_decode(printed, printed.index("{"))
    names: list[str] = listing["gpus"][0]["variants"]
    if card.has_matrices and not any(name.startswith("cooperative") for name in names):
        raise harness.Failed("the driver offers no cooperative matrices")
    return names


def largest(pattern: str, report: str) -> int:
    figures = re.findall(pattern, report, re.MULTILINE)
    if not figures:
        raise harness.Failed(f"the compiler printed nothing like {pattern}")
    return max(map(int, figures))


def check(args: argparse.Namespace, name: str, variant: str) -> bool:
    """Prints a variant's row, and returns whether it is free of spills."""
    card = CARDS[name]
    shaders = ["--shaders", args.shaders] if args.shaders else []
    printed = devices(args, card, "--try", variant, "--compile", *shaders)
    parts = re.split(r"^Compiling (\S+)$", printed, flags=re.MULTILINE)
    reports = dict(zip(parts[1::2], parts[2::2]))
    registers = {shader: largest(card.registers, report) for shader, report in reports.items()}
    spilling = [
        shader
        for shader, report in reports.items()
        if any(largest(pattern, report) for pattern in card.spills)
    ]
    spills = f"spills in {', '.join(spilling)}" if spilling else "none"
    harness.print_row(name, variant, len(reports), max(registers.values()), spills)
    return not spilling


def main() -> int:
    parser = harness.command_line(__doc__)
    parser.add_argument("mesa", type=lambda path: Path(path).absolute())
    parser.add_argument("cards", nargs="*", metavar="CARD", help=", ".join(CARDS))
    parser.add_argument("--variant", action="append", help="instead of the card's usual ones")
    parser.add_argument("--shaders", type=Path, help="as for `sonolex devices --try`")
    args = parser.parse_args()
    if unknown := set(args.cards) - set(CARDS):
        parser.error(f"unknown cards: {', '.join(unknown)}")
    if not list(args.mesa.glob("usr/lib/*/libamdgpu_noop_drm_shim.so")):
        parser.error(f"{args.mesa} has no Mesa; --help shows how to fetch it")
    harness.print_row("Card", "Variant", "Shaders", "Most registers", "Spills", header=True)
    clean = True
    for name in args.cards or CARDS:
        try:
            for variant in args.variant or variants(args, CARDS[name]):
                clean &= check(args, name, variant)
        except harness.Failed as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            clean = False
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
