"""The paper's seven claims, each tested on a log by a fixed rule. See docs/claims.md."""
