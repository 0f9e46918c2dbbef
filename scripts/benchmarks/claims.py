"""How often the claims' 90% intervals hold the true effect, on synthetic logs of 30 tasks."""

import argparse

from benchmarks.targets import Target, conclude

from tests.evaluation import worlds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="logs of each population")
    seeds = range(parser.parse_args().logs)
    plain = worlds.findings(seeds, 1000)
    covered = worlds.coverage(plain, worlds.true_effects_without_causes())
    planted = worlds.findings(seeds, 1000, causes=("n_rows", "n_rows"), shift=0.7, budget=5)
    found = (planted["outcome"] == "supported").groupby("part").mean()
    gain = planted.loc[["3a"]]  # no smallest or largest, so its mean over logs is its true value
    conclude(
        [
            *(
                Target(f"coverage, part {part}", one, at_least=0.85)
                for part, one in covered.items()
            ),
            Target(
                "coverage, part 3a with a planted effect",
                worlds.coverage(gain, gain["value"].groupby("part").mean())["3a"],
                at_least=0.85,
            ),
            *(Target(f"planted and found, part {one}", found[one]) for one in ("1", "3a", "5a")),
        ]
    )


if __name__ == "__main__":
    main()
