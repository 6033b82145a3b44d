"""The ratios that the speed targets are stated in, as far as they have been measured."""

from .session import Outcome

# Tuned PyTorch counts in a precision that gives sonolex's answers, apart from near-ties.
LEAST_AGREEMENT = 0.999


def product_rates(check: Outcome) -> dict[str, float]:
    """The GFLOP/s of each family's fastest product that was right in every kernel."""
    failed = {trial["variant"] for trial in check["trials"] if "failed" in trial}
    rates: dict[str, float] = {}
    for trial in check["trials"]:
        if trial["task"] == "multiply" and trial["variant"] not in failed:
            family = trial["variant"].split("-")[0]
            rates[family] = max(rates.get(family, 0.0), trial["gflops"])
    return rates


def speed_ups(own: Outcome, other: Outcome) -> dict[str, float]:
    """Whole process against whole process, and computing against computing."""
    keys = {"process": "process_seconds", "computing": "computing_seconds"}
    both = {name: key for name, key in keys.items() if key in own and key in other}
    return {name: other[key] / own[key] for name, key in both.items()}


def comparisons(results: Outcome) -> Outcome:
    check = results.get("self_check", {}).get("check")
    if not check or check["software"]:
        return {"none": "no hardware GPU was measured"}
    over_matmul = {
        f"{family}_over_{precision}": rate / library["typical_gflops"]
        for family, rate in product_rates(check).items()
        for precision, library in entries(results, "torch_matmul").items()
        if "typical_gflops" in library
    }
    own = results.get("evaluate_gpu", {})
    by_threads = results.get("evaluate_cpu", {}).get("by_threads", {})
    peers = {f"cpu_{threads}_threads": run for threads, run in by_threads.items()}
    for step in ("torch_tuned", "torch_recipe"):
        peers |= {f"{step}_{name}": run for name, run in entries(results, step).items()}
    over = {name: ratios for name, run in peers.items() if (ratios := speed_ups(own, run))}
    tuned = [
        over[name]
        for name, run in peers.items()
        if name in over and "tuned" in name and run["same_prediction"] >= LEAST_AGREEMENT
    ]
    targets = {}
    if "process_seconds" in own:
        targets["process_under_4_s"] = own["process_seconds"] < 4
    if tuned:
        targets["twice_tuned_torch_s_process"] = all(one["process"] >= 2 for one in tuned)
        targets["no_slower_than_its_computing"] = all(one["computing"] >= 1 for one in tuned)
    return {"product": over_matmul, "speed_up_over": over, "targets": targets}


def entries(results: Outcome, step: str) -> dict[str, Outcome]:
    return {name: run for name, run in results.get(step, {}).items() if isinstance(run, dict)}
