"""What the machine is, and the way to its Vulkan driver."""

import json
import os
import platform
import shutil
import sys
from pathlib import Path

from .session import Outcome, Session, StepError

# Containers mount NVIDIA's driver here, where the loader does not look.
MOUNTED = Path("/usr/local/nvidia/share")
MOUNTED_FILES = {
    "VK_DRIVER_FILES": MOUNTED / "vulkan/icd.d/nvidia_icd.json",
    "__EGL_VENDOR_LIBRARY_FILENAMES": MOUNTED / "glvnd/egl_vendor.d/10_nvidia.json",
}


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe(session: Session) -> Outcome:
    found: Outcome = {"system": platform.platform(), "threads": cores()}
    found["sonolex"] = session.run(session.args.binary, "--version").checked().output.strip()
    for program in ("lscpu", "free", "nvidia-smi"):
        if shutil.which(program):
            found[program] = session.run(program).output.splitlines()
    return found


def unpack_loader(session: Session) -> None:
    """Unpacks the packages in the scratch folder, so that the system stays as it is."""
    packages = sorted(session.args.debs.glob("*.deb"))
    if not packages:
        raise StepError(f"{session.args.debs} has no .deb files")
    root = session.scratch / "loader"
    for package in packages:
        session.run("dpkg-deb", "-x", package, root).checked()
    folders = sorted({str(library.parent) for library in root.rglob("*.so.*")})
    earlier = session.env.get("LD_LIBRARY_PATH")
    session.env["LD_LIBRARY_PATH"] = os.pathsep.join(folders + ([earlier] if earlier else []))


def name_mounted_driver(session: Session) -> None:
    present = {name: str(path) for name, path in MOUNTED_FILES.items() if path.exists()}
    session.env = present | session.env


def find_vulkan(session: Session) -> Outcome:
    """Takes one remedy after another until a card shows. Later steps keep the remedies."""
    remedies = [("as installed", lambda _: None)]
    if session.args.debs:
        remedies.append(("with the unpacked loader", unpack_loader))
    if MOUNTED.exists():
        remedies.append(("with the mounted NVIDIA driver", name_mounted_driver))
    tried: Outcome = {}
    for name, remedy in remedies:
        remedy(session)
        done = session.sonolex("devices", "--json")
        gpus = json.loads(done.output)["gpus"] if done.status == 0 else []
        tried[name] = {"gpus": gpus, "messages": done.errors}
        if any(gpu["kind"] != "software" for gpu in gpus):
            break
    if gpus:
        return tried
    said = session.run("env", "VK_LOADER_DEBUG=error,warn", session.args.binary, "devices").errors
    advice = "no adapter was found; bring the Vulkan loader with --debs, as docs/gpu.md says"
    return {**tried, "error": advice, "loader": said}
