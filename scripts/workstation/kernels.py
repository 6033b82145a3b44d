"""The steps that test and time single kernels. Each variant has a process of its own."""

import json
from functools import partial

from .session import Outcome, Session, attempt


def usual_variants(session: Session) -> list[str]:
    listing = json.loads(session.devices("--json").checked().output)
    return list(listing["gpus"][0]["variants"])


def try_variant(session: Session, flags: list[object], share: float) -> Outcome:
    done = session.devices("--try", *flags, share=share)
    return {"outcomes": done.json(), "messages": done.errors, "seconds": done.seconds}


def try_all(session: Session, trials: dict[str, list[object]]) -> Outcome:
    """A variant that hangs may take three turns' time, and at most half of what others wait for."""
    outcomes = {}
    for done, (name, flags) in enumerate(trials.items()):
        waiting = len(trials) - done
        share = 1.0 if waiting == 1 else min(0.5, 3 / waiting)
        outcomes[name] = attempt(partial(try_variant, session, flags, share))
    return outcomes


def self_check(session: Session) -> Outcome:
    done = session.devices("--check", "--json")
    if not done.output:
        done.checked()
    # A device that fails still has its trials listed, which say why.
    failure = {"error": done.errors} if done.status else {}
    return {**json.loads(done.output)["gpus"][0], **failure}


def tests(session: Session) -> Outcome:
    return try_all(session, {name: [name, "--test"] for name in usual_variants(session)})


def transfers(session: Session) -> Outcome:
    return dict(session.devices("--transfers").json())


def sweep(session: Session) -> Outcome:
    """Each folder in the sweep is an experiment: shaders, variants in variants.txt, or both."""
    usual = usual_variants(session)
    families = {name.split("-")[0] for name in usual}
    trials: dict[str, list[object]] = {}
    absent = []
    for folder in sorted(path for path in session.args.sweep.iterdir() if path.is_dir()):
        listed = folder / "variants.txt"
        names = listed.read_text(encoding="utf-8-sig").split() if listed.exists() else usual
        shaders = ["--shaders", folder] if any(folder.rglob("*.wgsl")) else []
        for name in names:
            if name.split("-")[0] in {"cooperative8", "cooperative16"} - families:
                absent.append(f"{folder.name}/{name}")
            else:
                trials[f"{folder.name}/{name}"] = [name, *shaders]
    return {"trials": try_all(session, trials), "not_on_this_device": absent}
